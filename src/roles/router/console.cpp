#include "roles/router/console.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/error.h"
#include "base/text_cursor.h"
#include "formats/byte_stream.h"
#include "roles/router/console_files.h"

namespace ogham {
namespace {

// The page may load only the server's own files, call only its API, and never turn text into
// markup. The browser itself sets style attributes when one types over highlighted text.
constexpr std::string_view kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "style-src-attr 'unsafe-inline'; require-trusted-types-for 'script'";

// An asset's name has a hash of its content, and the page names the current ones.
constexpr std::string_view kAssetCaching = "public, max-age=31536000, immutable";
constexpr std::string_view kPageCaching = "no-cache";

std::string gunzip(std::string_view gzipped, const std::string& name) {
  const auto stream = decompress(stream_text(std::string(gzipped)), name);
  std::string bytes;
  std::array<char, 16 * 1024> piece{};
  while (const std::size_t count = stream->read(piece.data(), piece.size())) {
    bytes.append(piece.data(), count);
  }
  return bytes;
}

void send_file(HttpExchange& exchange, const std::string& name, std::string_view caching) {
  const auto file = std::ranges::find(console_files(), name, &ConsoleFile::name);
  if (file == console_files().end()) {
    fail(ErrorKind::kNotFound, "The console has no file {}. Reload the page.", name);
  }
  exchange.add_header("Content-Security-Policy", kContentPolicy);
  exchange.add_header("Referrer-Policy", "no-referrer");
  exchange.add_header("Cache-Control", caching);
  exchange.add_header("Vary", "Accept-Encoding");
  const std::string_view gzipped(reinterpret_cast<const char*>(file->gzipped.data()),
                                 file->gzipped.size());
  if (ascii_lower(exchange.header("Accept-Encoding")).contains("gzip")) {
    exchange.add_header("Content-Encoding", "gzip");
    exchange.reply(200, file->media_type, gzipped);
  } else {
    exchange.reply(200, file->media_type, gunzip(gzipped, name));
  }
}

}  // namespace

void add_console_routes(Routes& routes) {
  for (const char* pattern : {"/", "/console", "/console/*"}) {
    routes.add("GET", pattern, [](HttpExchange& exchange, const std::string&) {
      send_file(exchange, "index.html", kPageCaching);
    });
  }
  routes.add("GET", "/console/assets/*", [](HttpExchange& exchange, const std::string& name) {
    send_file(exchange, "assets/" + name, kAssetCaching);
  });
}

}  // namespace ogham
