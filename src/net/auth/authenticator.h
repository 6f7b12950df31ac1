#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/time.h"

namespace ogham {

struct Accounts;
struct Caller;
class HttpExchange;

constexpr std::string_view kTokenPrefix = "ogham_";
constexpr std::string_view kSessionCookie = "ogham_session";
constexpr Millis kSessionMillis = 12 * kMillisPerHour;
/// Beside the cluster's credentials, names the user for whom a request is forwarded.
constexpr std::string_view kUserHeader = "X-Ogham-User";

struct AuthOptions {
  bool enabled = false;
  std::string admin_password;  // Empty for no such user.
  std::string cluster_secret;
};

/// Gets the status 401, where other errors of its kind get 403.
class NotAuthenticated : public Error {
 public:
  explicit NotAuthenticated(const std::string& message) : Error(ErrorKind::kForbidden, message) {}
};

/// The Authorization header of one process's calls to another. Empty if none is needed.
std::string peer_authorization(const AuthOptions& options);

/// Finds out who is calling. Wrong credentials throw NotAuthenticated; those that cannot be judged
/// until the first update(), kUnavailable. Thread-safe.
class Authenticator {
 public:
  explicit Authenticator(AuthOptions options);
  ~Authenticator();

  bool is_enabled() const { return options_.enabled; }
  /// Whether it can judge everyone.
  bool is_ready() const;
  /// Ignores accounts that are older than those it has.
  void update(const Accounts& accounts);

  /// Nobody, for a request without credentials. Unless it is enabled, everyone may do everything.
  std::shared_ptr<const Caller> identify(const HttpExchange& exchange);

  /// `secret` is the user's password or one of its tokens. Throws kCapacity if too many wait.
  std::shared_ptr<const Caller> sign_in(std::string_view user, std::string_view secret);
  /// The same for a password alone. Returns the value of a cookie that stands for it.
  std::string start_session(std::string_view user, std::string_view password);
  /// One who signed in earlier, with the rights that it has now.
  std::shared_ptr<const Caller> find(std::string_view user) const;

 private:
  struct Login;
  struct Register;

  std::shared_ptr<const Register> current() const;
  std::shared_ptr<Login> find_login(std::string_view user) const;
  std::shared_ptr<Login> check_password(std::string_view user, std::string_view password);
  std::shared_ptr<const Caller> find_token(std::string_view token) const;
  std::shared_ptr<const Caller> resume_session(std::string_view cookie) const;
  std::string session_of(const Login& login, Millis expires_at) const;

  AuthOptions options_;
  std::string peer_authorization_;
  std::shared_ptr<const Caller> anonymous_;
  std::shared_ptr<const Caller> peer_;
  std::shared_ptr<Login> admin_;

  mutable std::mutex mutex_;  // Also for each login's memory of its password.
  std::shared_ptr<const Register> register_;
  std::mutex hashing_;
  std::atomic<int> waiting_to_hash_ = 0;
};

}  // namespace ogham
