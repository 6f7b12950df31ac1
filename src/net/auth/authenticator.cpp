#include "net/auth/authenticator.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "base/number_text.h"
#include "base/text_cursor.h"
#include "net/auth/accounts.h"
#include "net/auth/secrets.h"
#include "net/http_exchange.h"

namespace ogham {
namespace {

constexpr std::string_view kPeerScheme = "Ogham-Cluster";
constexpr int kWaitingToHashMax = 64;

/// What is before the first `separator`, and what is after it.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::string_view session_cookie(const HttpExchange& exchange) {
  for (const auto piece : exchange.header("Cookie") | std::views::split(';')) {
    auto [name, value] = cut(std::string_view(piece), '=');
    if (name.starts_with(' ')) name.remove_prefix(1);
    if (name == kSessionCookie) return value;
  }
  return {};
}

[[noreturn]] void fail_wrong_credentials() {
  throw NotAuthenticated("The user, the password or the token is wrong.");
}

}  // namespace

struct Authenticator::Login {
  std::shared_ptr<const Caller> caller;
  std::string password_hash;
  std::string remembered;  // A quick digest of the password, once that has been seen.
};

struct Authenticator::Register {
  struct Token {
    std::shared_ptr<const Caller> caller;
    std::optional<Millis> expires_at;
  };

  std::int64_t revision = 0;
  std::map<std::string, std::shared_ptr<Login>, std::less<>> logins;
  std::map<std::string, Token> tokens;  // By digest.
};

std::string peer_authorization(const AuthOptions& options) {
  if (!options.enabled) return {};
  return fmt::format("{} {}", kPeerScheme, signature_of(options.cluster_secret, "peer"));
}

Authenticator::Authenticator(AuthOptions options)
    : options_(std::move(options)),
      peer_authorization_(peer_authorization(options_)),
      anonymous_(std::make_shared<const Caller>(
          options_.enabled
              ? Caller()
              : Caller{.name = "anonymous", .rights = {.admin = true}, .is_peer = true})),
      peer_(std::make_shared<const Caller>(Caller{.is_peer = true})) {
  if (options_.admin_password.empty()) return;
  const Caller admin = {.name = std::string(kAdminName), .rights = {.admin = true}};
  // Cookies depend on the hash, so all processes must come to the same one.
  const std::string salt = signature_of(options_.cluster_secret, "salt");
  admin_ = std::make_shared<Login>(std::make_shared<const Caller>(admin),
                                   hash_password(options_.admin_password, salt));
}

Authenticator::~Authenticator() = default;

bool Authenticator::is_ready() const {
  const std::scoped_lock lock(mutex_);
  return !options_.enabled || register_ != nullptr;
}

void Authenticator::update(const Accounts& accounts) {
  const auto next = std::make_shared<Register>(accounts.revision);
  for (const auto& [name, user] : accounts.users) {
    const auto caller = std::make_shared<Caller>(name);
    for (const std::string& role : user.roles) caller->rights.add(accounts.roles.at(role));
    next->logins[name] = std::make_shared<Login>(caller, user.password_hash);
    for (const ApiToken& token : std::views::values(user.tokens)) {
      next->tokens[token.digest] = {.caller = caller, .expires_at = token.expires_at};
    }
  }
  const std::scoped_lock lock(mutex_);
  if (register_) {
    if (register_->revision >= next->revision) return;
    for (const auto& [name, login] : next->logins) {
      const auto old = register_->logins.find(name);
      if (old != register_->logins.end()) login->remembered = old->second->remembered;
    }
  }
  register_ = next;
}

std::shared_ptr<const Caller> Authenticator::identify(const HttpExchange& exchange) {
  if (!options_.enabled) return anonymous_;
  const std::string_view header = exchange.header("Authorization");
  if (header.empty()) {
    const std::string_view cookie = session_cookie(exchange);
    return cookie.empty() ? anonymous_ : resume_session(cookie);
  }
  const auto [scheme, credentials] = cut(header, ' ');
  if (equal_ignoring_case(scheme, "Basic")) {
    std::string pair;
    if (!absl::Base64Unescape(credentials, &pair)) fail_wrong_credentials();
    const auto [user, secret] = cut(pair, ':');
    return sign_in(user, secret);
  }
  if (equal_ignoring_case(scheme, "Bearer")) {
    if (std::shared_ptr<const Caller> caller = find_token(credentials)) return caller;
    fail_wrong_credentials();
  }
  if (scheme != kPeerScheme) throw NotAuthenticated("Authorization must be Basic or Bearer.");
  if (!secrets_equal(header, peer_authorization_)) {
    throw NotAuthenticated("The processes do not have the same auth.cluster_secret.");
  }
  const std::string_view user = exchange.header(kUserHeader);
  return user.empty() ? peer_ : find(user);
}

std::shared_ptr<const Caller> Authenticator::sign_in(std::string_view user,
                                                     std::string_view secret) {
  if (secret.starts_with(kTokenPrefix) && user != kAdminName) {
    std::shared_ptr<const Caller> caller = find_token(secret);
    if (caller && caller->name == user) return caller;
  }
  return check_password(user, secret)->caller;
}

std::string Authenticator::start_session(std::string_view user, std::string_view password) {
  return session_of(*check_password(user, password), current_time() + kSessionMillis);
}

std::shared_ptr<const Caller> Authenticator::find(std::string_view user) const {
  if (const std::shared_ptr<Login> login = find_login(user)) return login->caller;
  throw NotAuthenticated(fmt::format("The process that was asked knows no user {}.", user));
}

std::shared_ptr<const Authenticator::Register> Authenticator::current() const {
  const std::scoped_lock lock(mutex_);
  if (register_) return register_;
  fail(ErrorKind::kUnavailable,
       "This process has yet to learn the users, from a Broker, a Coordinator or an Overlord.");
}

std::shared_ptr<Authenticator::Login> Authenticator::find_login(std::string_view user) const {
  if (user == kAdminName) return admin_;
  const std::shared_ptr<const Register> known = current();
  const auto found = known->logins.find(user);
  return found == known->logins.end() ? nullptr : found->second;
}

std::shared_ptr<Authenticator::Login> Authenticator::check_password(std::string_view user,
                                                                    std::string_view password) {
  std::shared_ptr<Login> login = find_login(user);
  // An unknown user takes as long as a known one.
  const std::string hash = login ? login->password_hash : "";
  const std::string digest = digest_of(std::string(hash).append(password));
  const auto is_remembered = [&] {
    const std::scoped_lock lock(mutex_);
    return login && secrets_equal(login->remembered, digest);
  };
  if (is_remembered()) return login;

  if (waiting_to_hash_ >= kWaitingToHashMax) {
    fail(ErrorKind::kCapacity, "Too many passwords are waiting to be checked. Try again.");
  }
  ++waiting_to_hash_;
  const std::scoped_lock turn(hashing_);
  --waiting_to_hash_;
  if (!is_remembered() && !password_matches(password, hash)) fail_wrong_credentials();
  const std::scoped_lock lock(mutex_);
  login->remembered = digest;
  return login;
}

std::shared_ptr<const Caller> Authenticator::find_token(std::string_view token) const {
  const std::shared_ptr<const Register> known = current();
  const auto found = known->tokens.find(digest_of(token));
  if (found == known->tokens.end()) return nullptr;
  const auto& [caller, expires_at] = found->second;
  if (expires_at && *expires_at <= current_time()) throw NotAuthenticated("The token has expired.");
  return caller;
}

// A cookie that is no longer good makes its bearer nobody, who can still sign in again.
std::shared_ptr<const Caller> Authenticator::resume_session(std::string_view cookie) const {
  const auto [user, rest] = cut(cookie, ':');
  const Millis expires_at = parse_long(cut(rest, ':').first).value_or(0);
  const std::shared_ptr<Login> login = find_login(user);
  const bool is_good =
      login && expires_at > current_time() && secrets_equal(cookie, session_of(*login, expires_at));
  return is_good ? login->caller : anonymous_;
}

std::string Authenticator::session_of(const Login& login, Millis expires_at) const {
  const std::string claim = fmt::format("{}:{}", login.caller->name, expires_at);
  return fmt::format("{}:{}", claim,
                     signature_of(options_.cluster_secret,
                                  fmt::format("session:{}:{}", claim, login.password_hash)));
}

}  // namespace ogham
