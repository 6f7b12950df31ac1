#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "base/time.h"
#include "net/server_access.h"

namespace ogham {

class TlsClient;

constexpr std::string_view kBinaryType = "application/octet-stream";

/// The body of a reply, read as the caller asks for it. Dropping it before its end closes the
/// connection, which tells the server to stop. For one thread at a time.
class ReplyBody {
 public:
  virtual ~ReplyBody() = default;

  /// Fills `buffer`. Throws kUnavailable if the server refuses the request, falls silent or ends
  /// its reply first.
  virtual void read(std::span<char> buffer) = 0;

  /// Says that nothing more is expected, so that the connection can serve another call.
  virtual void finish() = 0;
};

/// Calls other Ogham processes over connections that it keeps open. Unlike HttpClient, it lets one
/// thread have many calls under way, and read each at its own pace. Thread-safe.
class HttpPool {
 public:
  /// A server that neither reads nor sends for `silence` counts as gone.
  HttpPool(Millis silence, const ServerAccess& access);
  ~HttpPool();

  /// Sends a request that is safe to repeat to "host:port", and returns without waiting for the
  /// reply. That must outlive neither this pool nor `cancellation`. Throws kUnavailable.
  std::unique_ptr<ReplyBody> post(const std::string& address, std::string_view path,
                                  std::string body, const Cancellation& cancellation);

 private:
  struct Connection;
  class Call;

  /// Null if there is none.
  std::unique_ptr<Connection> take_idle(const std::string& address);
  void keep_idle(const std::string& address, std::unique_ptr<Connection> connection);

  Millis silence_;
  std::string credentials_;  // A line of a request's head, if any is needed.
  std::unique_ptr<const TlsClient> tls_;
  std::mutex mutex_;
  std::map<std::string, std::vector<std::unique_ptr<Connection>>> idle_;  // The newest last.
};

}  // namespace ogham
