#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "net/server_access.h"

namespace ogham {

union SocketAddress;

struct HttpHeader {
  std::string name;
  std::string value;
};

struct HttpReply {
  int status = 0;
  std::vector<HttpHeader> headers;
  std::string body;
  /// False if only the closing of the connection ended the body, which may then be cut short.
  bool has_marked_end = true;

  bool ok() const { return status >= 200 && status < 300; }
  /// The first header of that name, in any case, or empty.
  std::string_view header(std::string_view name) const;
};

/// None are sent without a user.
struct HttpCredentials {
  std::string user;
  std::string password;
  std::string s3_region;  // If set, they are an access key that signs the call. Otherwise Basic.
};

struct HttpCall {
  std::string method = "GET";
  std::string path;  // From the root, with its query; see escape_url_part().
  std::string content_type = "application/json";
  std::vector<HttpHeader> headers;
  std::string body;

  /// If set, supplies the body instead: fills a buffer and returns the count, 0 at the end, as
  /// File::read does. Without `upload_size` it is sent in chunks.
  std::function<std::size_t(char* buffer, std::size_t capacity)> upload;
  std::optional<std::uint64_t> upload_size;

  /// If set, receives a successful reply's body piece by piece, and HttpReply::body stays empty.
  std::function<void(std::string_view piece)> download;

  /// If set, sees a successful reply's status and headers before its first piece is downloaded.
  std::function<void(const HttpReply& head)> before_download;

  /// The call fails if HttpReply::body would be longer.
  std::size_t body_bytes_max = std::numeric_limits<std::size_t>::max();

  HttpCredentials credentials;

  /// If set, sees each address before it is dialled, and throws to refuse it. No proxy is used.
  std::function<void(const SocketAddress&)> check_address;

  /// Whether a call other than GET may arrive twice. If not it gets a new connection, because
  /// libcurl sends a call again when a kept one closes without a reply.
  bool repeatable = false;
  bool ignores_proxy = false;

  Millis connect_timeout = 10 * kMillisPerSecond;
  /// The call fails once no bytes have moved for about this long. 0 for never.
  Millis silence_timeout = 0;

  /// If set, asked at least once a second; true ends the call with kCancelled.
  std::function<bool()> interrupted;
};

/// A call that failed before any of it was sent, so that it is safe to repeat.
class NotConnected : public Error {
 public:
  using Error::Error;
};

/// Calls one server over a connection that it keeps open. Follows no redirects, and uses the
/// environment's proxy except for loopback addresses. For one thread at a time.
class HttpClient {
 public:
  /// `base_url` is like http://127.0.0.1:8888. `advice` ends the error if no server answers there.
  explicit HttpClient(std::string base_url, std::string_view advice = "", ServerAccess access = {});
  ~HttpClient();

  /// Returns a reply of any status. Throws kUnavailable if the server cannot be reached or its
  /// reply is cut short, and rethrows whatever a callback throws.
  HttpReply send(const HttpCall& call);

 private:
  struct Connection;

  std::string base_url_;
  std::string advice_;
  ServerAccess access_;
  std::unique_ptr<Connection> connection_;
};

/// Percent-encodes everything but letters, digits and -._~, for a path segment or a query value.
std::string escape_url_part(std::string_view text);

}  // namespace ogham
