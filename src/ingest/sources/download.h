#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/byte_stream.h"
#include "ingest/sources/context.h"
#include "net/http_client.h"

namespace ogham {

/// A GET that a spec has caused.
struct Download {
  std::string url;
  std::string name;  // For messages, which never show the URL's query.
  /// These two go only to the origin of `url`, whatever redirects follow.
  HttpCredentials credentials;
  std::vector<HttpHeader> headers;
  bool follows_redirects = true;
  /// The server's own configuration names its host, which the guard then need not judge.
  bool is_trusted = false;
  std::vector<std::string> trusted_hosts;  // Beside those of FileAccess.
  std::optional<std::uint64_t> size_bytes;
  /// If set, says more about a reply that is a failure.
  std::function<std::string(const HttpReply&)> explain;
};

/// Throws kInvalidInput unless it is a URL of http or https, without a user or a password.
void check_web_url(std::string_view url);

/// The whole body, once it is in a nameless file in the scratch folder. Throws kForbidden for an
/// address that is out of bounds, and kUnavailable if a few attempts have been cut short.
std::unique_ptr<ByteStream> download_file(const Download& download, const SourceContext& context);

/// The same for a listing, in memory.
std::string download_text(const Download& download, const SourceContext& context);

/// Percent-encodes a path, but for its slashes.
std::string escape_url_path(std::string_view path);

}  // namespace ogham
