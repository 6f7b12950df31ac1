#include "backends/storage/hdfs.h"

#include <filesystem>
#include <optional>
#include <utility>

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "backends/storage/transfers.h"
#include "backends/storage/web_hdfs.h"
#include "base/error.h"

namespace ogham {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

struct FileStatus {
  std::string name;
  bool is_folder = false;
  std::uint64_t size_bytes = 0;
  Millis modified = 0;
};

struct Page {
  std::vector<FileStatus> files;
  bool is_last = true;
};

FileStatus read_status(const json::value& status) {
  return {.name = std::string(status.at("pathSuffix").as_string()),
          .is_folder = status.at("type") == "DIRECTORY",
          .size_bytes = status.at("length").to_number<std::uint64_t>(),
          .modified = status.at("modificationTime").to_number<Millis>()};
}

Page read_page(const json::value& reply) {
  const json::value& listing = reply.at("DirectoryListing");
  Page page = {.is_last = listing.at("remainingEntries").to_number<std::int64_t>() == 0};
  for (const json::value& status :
       listing.at_pointer("/partialListing/FileStatuses/FileStatus").as_array()) {
    page.files.push_back(read_status(status));
  }
  return page;
}

class HdfsStorage final : public DeepStorage {
 public:
  explicit HdfsStorage(const HdfsOptions& options) : hdfs_(options) {}

  // A file can be seen while it is written, so it gets its key only afterwards.
  void put(const std::string& key, const std::string& path) override {
    const std::uint64_t size_bytes = File::open_for_reading(path).size();
    std::string incoming;
    std::string failed_host;
    with_retries([&] {
      incoming = incoming_key();  // An attempt that failed may still hold its file open.
      File file = File::open_for_reading(path);
      hdfs_.transfer({.method = "PUT",
                      .upload = [&](char* buffer, std::size_t n) { return file.read(buffer, n); },
                      .upload_size = size_bytes},
                     incoming, "CREATE&createflag=CREATE,SYNC_BLOCK", failed_host);
    });
    with_retries([&] { move_into_place(incoming, key, size_bytes); });
  }

  void sync(std::span<const std::string> /*keys*/) override {}  // SYNC_BLOCK has seen to it.

  void fetch(const std::string& key, const std::string& path) override {
    std::string failed_host;
    with_retries([&] {
      // Asking first also finds the active NameNode: a standby may redirect from stale knowledge.
      const std::uint64_t size_bytes = status_of(key).size_bytes;
      create_whole_file(path, [&](File& file) {
        hdfs_.transfer({.download = [&](std::string_view piece) { file.write(piece); }}, key,
                       "OPEN", failed_host);
        if (file.size() == size_bytes) return;
        fail(ErrorKind::kUnavailable, "HDFS sent {} of the {} bytes of {}.", file.size(),
             size_bytes, hdfs_.path_of(key));
      });
    });
  }

  void remove(const std::string& key) override {
    with_retries([&] { hdfs_.ask("DELETE", key, "DELETE"); });
  }

  std::vector<Item> list(const std::string& folder) override {
    std::vector<Item> items;
    std::string last_name;
    for (Page page = {.is_last = false}; !page.is_last;) {
      with_retries([&] { page = page_after(folder, last_name); });
      for (const FileStatus& file : page.files) {
        if (file.name <= last_name) {
          fail(ErrorKind::kIo, "HDFS does not list {} as a folder.", hdfs_.path_of(folder));
        }
        last_name = file.name;
        const std::string key = fs::path(folder) / file.name;
        if (!file.is_folder) {
          items.push_back({.key = key, .modified = file.modified});
        } else if (key != kIncomingFolder) {
          items.append_range(list(key));
        }
      }
    }
    return items;
  }

 private:
  /// RENAME says false both when it fails and when an attempt whose reply was lost has succeeded,
  /// and true after moving the file into a folder of that name. Only the destination tells.
  void move_into_place(const std::string& incoming, const std::string& key,
                       std::uint64_t size_bytes) {
    hdfs_.ask("PUT", fs::path(key).parent_path(), "MKDIRS");
    const std::string rename = "RENAME&destination=" + escape_url_part(hdfs_.path_of(key));
    const bool was_moved = ask("PUT", incoming, rename, [](const json::value& reply) {
      return reply.at("boolean").as_bool();
    });
    if (!was_moved) hdfs_.ask("DELETE", incoming, "DELETE");
    const auto stored = unless_absent([&] { return status_of(key); });
    if (stored && !stored->is_folder && stored->size_bytes == size_bytes) return;
    fail(ErrorKind::kIo, "Cannot store {} in HDFS: {}.", hdfs_.path_of(key),
         stored ? "something else has that name" : "the NameNode did not rename the file");
  }

  FileStatus status_of(const std::string& key) {
    return ask("GET", key, "GETFILESTATUS",
               [](const json::value& reply) { return read_status(reply.at("FileStatus")); });
  }

  Page page_after(const std::string& folder, const std::string& name) {
    // The manual has "startAfter", but a capital makes the NameNode decode the query twice.
    const std::string operation =
        "LISTSTATUS_BATCH" + (name.empty() ? "" : "&startafter=" + escape_url_part(name));
    return unless_absent([&] { return ask("GET", folder, operation, read_page); }).value_or(Page{});
  }

  template <typename Read>
  std::invoke_result_t<Read, json::value> ask(const std::string& method, const std::string& key,
                                              std::string_view operation, const Read& read) {
    const std::string reply = hdfs_.ask(method, key, operation);
    try {
      return read(json::parse(reply));
    } catch (const boost::system::system_error&) {
      fail(ErrorKind::kIo, "The reply about {} is not WebHDFS's. Check name_nodes.",
           hdfs_.path_of(key));
    }
  }

  template <typename Ask>
  static std::optional<std::invoke_result_t<Ask>> unless_absent(const Ask& ask) {
    try {
      return ask();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
      return std::nullopt;
    }
  }

  WebHdfs hdfs_;
};

}  // namespace

std::unique_ptr<DeepStorage> open_hdfs_storage(const HdfsOptions& options) {
  return std::make_unique<HdfsStorage>(options);
}

}  // namespace ogham
