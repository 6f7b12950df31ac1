#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include <absl/strings/str_split.h>
#include <boost/url/url_view.hpp>
#include <fmt/format.h>

#include "backends/host_and_port.h"
#include "backends/storage/web_hdfs.h"
#include "base/error.h"
#include "base/text_cursor.h"
#include "formats/cell_values.h"
#include "ingest/sources/download.h"
#include "ingest/sources/glob.h"
#include "ingest/sources/remote.h"
#include "net/addresses.h"

namespace ogham {
namespace {

constexpr std::uint16_t kWebPort = 9870;
constexpr std::uint16_t kSecureWebPort = 9871;
constexpr std::size_t kPathBytesMax = 8000;  // HDFS's own limit.

struct HdfsUri {
  std::string scheme = "hdfs";
  std::string authority;
  std::string path;

  static HdfsUri parse(const std::string& text) {
    HdfsUri uri = {.path = text};
    if (const std::size_t colon = text.find("://"); colon != std::string::npos) {
      const std::size_t slash = std::min(text.find('/', colon + 3), text.size());
      uri = {.scheme = text.substr(0, colon),
             .authority = text.substr(colon + 3, slash - colon - 3),
             .path = text.substr(slash)};
    }
    const bool is_web = uri.scheme == "webhdfs" || uri.scheme == "swebhdfs";
    if ((is_web ? uri.authority.empty() : uri.scheme != "hdfs") || !uri.path.starts_with('/') ||
        uri.authority.find_first_of("@?#") != std::string::npos) {
      fail(ErrorKind::kInvalidInput,
           "\"{}\" is not like /path, hdfs://host/path or webhdfs://host:9870/path.",
           excerpt(text));
    }
    return uri;
  }

  std::string with_path(std::string_view other) const {
    return fmt::format("{}://{}{}", scheme, authority, other);
  }
};

std::string explain(const HttpReply& reply) {
  const auto [name, message] = exception_in(reply);
  if (name.empty()) return "That is not WebHDFS.";
  return excerpt(fmt::format("{} {}", name, message), kRecordExcerptBytes);
}

/// One file system. That of deep storage is read as the server's user, and any other as nobody.
class HdfsReader {
 public:
  struct Entry {
    std::string name;  // Empty for a file that was itself listed.
    bool is_folder = false;
    std::uint64_t size_bytes = 0;
  };

  HdfsReader(HdfsUri uri, const SourceContext& context) : uri_(std::move(uri)), context_(context) {
    const std::vector<std::string>& own = context.access.hdfs.name_nodes;
    if (uri_.authority.empty() && own.empty()) {
      fail(ErrorKind::kInvalidInput,
           "Deep storage is not in HDFS, so name a NameNode, as in webhdfs://host:9870{}.",
           uri_.path);
    }
    is_own_ = uri_.authority.empty();
    if (!is_own_) choose_name_node();
    if (is_own_) name_nodes_ = own;
  }

  std::vector<Entry> list(const std::string& path) const {
    const boost::json::value reply = parse_json(ask(path, "LISTSTATUS", {}, download_text),
                                                "The listing of " + uri_.with_path(path));
    std::vector<Entry> entries;
    for (const JsonField& status :
         JsonField(&reply, "listing")["FileStatuses"]["FileStatus"].required().items()) {
      entries.push_back({.name = status["pathSuffix"].text(),
                         .is_folder = status["type"].text() == "DIRECTORY",
                         .size_bytes = static_cast<std::uint64_t>(status["length"].integer(0))});
    }
    return entries;
  }

  /// A file that is still growing is read as far as it went when it was listed.
  std::unique_ptr<ByteStream> open(std::uint64_t size_bytes) const {
    return ask(uri_.path, fmt::format("OPEN&length={}", size_bytes), size_bytes, download_file);
  }

 private:
  void choose_name_node() {
    const bool is_secure = uri_.scheme == "swebhdfs";
    auto [host, port] = parse_host_and_port(uri_.authority, is_secure ? kSecureWebPort : kWebPort);
    if (uri_.scheme == "hdfs") {
      port = kWebPort;  // The one in the URI is for Hadoop's own protocol.
      is_own_ = std::ranges::any_of(context_.access.hdfs.name_nodes, [&](const std::string& url) {
        return equal_ignoring_case(boost::urls::url_view(url).host_address(), host);
      });
    }
    name_nodes_ = {fmt::format("{}://{}", is_secure ? "https" : "http", join_address(host, port))};
  }

  void act_as_the_server(const std::string& path, Download& download) const {
    const FileAccess& access = context_.access;
    if (!lies_within(path, access.hdfs_folders)) {
      fail(ErrorKind::kForbidden,
           "The server may not read {} in its own HDFS. Add the folder to server.allow_hdfs.",
           path);
    }
    download.url += "&user.name=" + escape_url_part(access.hdfs.user);
    download.is_trusted = true;
    download.trusted_hosts = access.hdfs.data_nodes;
    for (const std::string& url : name_nodes_) {
      download.trusted_hosts.push_back(boost::urls::url_view(url).host_address());
    }
  }

  template <typename Result>
  Result ask(const std::string& path, std::string_view operation,
             std::optional<std::uint64_t> size_bytes,
             Result (*fetch)(const Download&, const SourceContext&)) const {
    for (std::size_t tried = 0;; ++tried) {
      std::string_view origin = name_nodes_[tried];
      while (origin.ends_with('/')) origin.remove_suffix(1);
      Download download = {
          .url = fmt::format("{}/webhdfs/v1{}?op={}", origin,
                             path.empty() ? "/" : escape_url_path(path), operation),
          .name = uri_.with_path(path),
          .size_bytes = size_bytes,
          .explain = explain};
      if (is_own_) act_as_the_server(path, download);
      try {
        return fetch(download, context_);
      } catch (const Error& error) {
        const bool is_standby = std::string_view(error.what()).contains("StandbyException");
        const bool another_may_answer = is_standby || error.kind() == ErrorKind::kUnavailable;
        if (!another_may_answer || tried + 1 == name_nodes_.size()) throw;
      }
    }
  }

  HdfsUri uri_;
  const SourceContext& context_;
  bool is_own_ = false;
  std::vector<std::string> name_nodes_;
};

/// Finds the files that one path stands for.
class HdfsSearch {
 public:
  HdfsSearch(const std::string& text, const SourceContext& context)
      : uri_(HdfsUri::parse(text)), reader_(uri_, context) {}

  std::vector<InputItem> run() && {
    const std::vector<std::string> parts = absl::StrSplit(uri_.path, '/', absl::SkipEmpty());
    const auto first_glob = std::ranges::find_if(parts, has_wildcards);
    std::string folder;
    for (const std::string& part : std::span(parts.begin(), first_glob)) folder += '/' + part;
    search(folder, {first_glob, parts.end()});
    return std::move(found_);
  }

 private:
  /// Once the globs are used up, everything counts that Hadoop does not hide, such as _SUCCESS.
  void search(const std::string& path, std::span<const std::string> globs) {
    if (path.size() > kPathBytesMax) fail(ErrorKind::kInvalidInput, "A path in HDFS is too long.");
    const std::string_view glob = globs.empty() ? std::string_view("*") : globs.front();
    const auto matches = compile_glob(glob);
    for (const auto& [name, is_folder, size_bytes] : reader_.list(path)) {
      const bool is_hidden =
          (name.starts_with('_') || name.starts_with('.')) && has_wildcards(glob);
      if (name.empty() ? !globs.empty() || is_folder : is_hidden || !matches(name)) continue;
      const std::string whole = name.empty() ? path : fmt::format("{}/{}", path, name);
      if (is_folder) {
        search(whole, globs.subspan(globs.empty() ? 0 : 1));
      } else if (globs.size() <= 1 && size_bytes > 0) {
        const std::string uri = uri_.with_path(whole);
        found_.push_back({.name = uri, .location = uri, .size_bytes = size_bytes});
      }
    }
  }

  HdfsUri uri_;
  HdfsReader reader_;
  std::vector<InputItem> found_;
};

}  // namespace

HdfsSource HdfsSource::parse(const JsonField& given) {
  const JsonField paths = given["paths"].required();
  HdfsSource source;
  if (paths.is_text()) {
    source.paths = absl::StrSplit(paths.text(), ',', absl::SkipWhitespace());
  } else {
    source.paths = paths.texts();
  }
  if (source.paths.empty()) paths.invalid("must list at least one path");
  for (std::string& path : source.paths) {
    path = std::string(trim_spaces(path));
    HdfsUri::parse(path);
  }
  return source;
}

std::vector<InputItem> HdfsSource::list(const SourceContext& context) const {
  std::vector<InputItem> items;
  std::set<std::string> seen;
  for (const std::string& path : paths) {
    const std::vector<InputItem> found = HdfsSearch(path, context).run();
    if (found.empty()) fail(ErrorKind::kInvalidInput, "No file in HDFS matches {}.", path);
    for (const InputItem& item : found) {
      if (seen.insert(item.location).second) items.push_back(item);
    }
  }
  return items;
}

std::unique_ptr<ByteStream> HdfsSource::open(const InputItem& item, const SourceContext& context) {
  return HdfsReader(HdfsUri::parse(item.location), context).open(item.size_bytes);
}

}  // namespace ogham
