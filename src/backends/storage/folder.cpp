#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <set>
#include <system_error>

#include <unistd.h>

#include "backends/storage/deep_storage.h"
#include "backends/storage/local_files.h"
#include "backends/storage/transfers.h"
#include "base/error.h"
#include "base/file.h"
#include "base/worker_pool.h"

namespace ogham {
namespace {

namespace fs = std::filesystem;

// Syncs that wait at the same time share one flush of the disk.
constexpr std::size_t kSyncThreads = 16;

// What a network file system gives while its server is away.
constexpr std::array kOutages = {EIO,      ESTALE,    ETIMEDOUT,    ENOTCONN,
                                 ENETDOWN, EHOSTDOWN, EHOSTUNREACH, ENETUNREACH};

void check(const std::error_code& error, std::string_view action, const fs::path& path) {
  if (!error) return;
  fail(std::ranges::contains(kOutages, error.value()) ? ErrorKind::kUnavailable : ErrorKind::kIo,
       "Cannot {} {}: {}.", action, path.string(), error.message());
}

bool is_absent(const std::error_code& error) {
  return error == std::errc::no_such_file_or_directory;
}

/// The target's folder is empty until the file is in it, and so may be removed meanwhile.
std::error_code move_into_place(const fs::path& file, const fs::path& target) {
  constexpr int kAttemptsMax = 100;
  std::error_code error;
  for (int attempt = 0; attempt < kAttemptsMax; ++attempt) {
    fs::create_directories(target.parent_path(), error);
    if (!error) fs::rename(file, target, error);
    if (!is_absent(error) && error != std::errc::file_exists) break;
  }
  return error;
}

class FolderStorage final : public DeepStorage {
 public:
  FolderStorage(const std::string& root, FolderTransfer transfer)
      : root_(root), transfer_(transfer) {}

  void put(const std::string& key, const std::string& path) override {
    check_mounted();
    const fs::path target = root_ / key;
    const fs::path incoming = root_ / incoming_key();
    std::error_code error = link_or_copy(path, incoming);
    if (!error) error = move_into_place(incoming, target);
    std::error_code ignored;  // Renaming one link of a file to another leaves both.
    fs::remove(incoming, ignored);
    check(error, "store", target);
  }

  void sync(std::span<const std::string> keys) override {
    check_mounted();
    std::set<fs::path> files_and_folders = {root_};
    for (const std::string& key : keys) {
      for (fs::path part = key; !part.empty(); part = part.parent_path()) {
        files_and_folders.insert(root_ / part);
      }
    }
    const std::vector<fs::path> paths(std::from_range, files_and_folders);
    WorkerPool(kSyncThreads).run(paths.size(), [&](std::size_t index, std::size_t /*worker*/) {
      // After a failed sync a second one proves nothing, so that is no outage to wait out.
      File::open_for_reading(paths[index]).sync();
    });
  }

  void fetch(const std::string& key, const std::string& path) override {
    const std::error_code error = link_or_copy(root_ / key, path);
    if (std::error_code unknown; is_absent(error) && !fs::exists(root_ / key, unknown)) {
      check(unknown, "fetch", root_ / key);
      check_mounted();
      fail(ErrorKind::kNotFound, "Deep storage has no file {}.", (root_ / key).string());
    }
    check(error, "fetch", root_ / key);
  }

  void remove(const std::string& key) override {
    std::error_code error;
    if (fs::remove(root_ / key, error)) {
      remove_empty_folders(fs::path(key).parent_path());
      return;
    }
    check(error, "remove", root_ / key);
    check_mounted();
  }

  std::vector<Item> list(const std::string& folder) override {
    std::vector<Item> items;
    add_items(folder, items);
    check_mounted();
    return items;
  }

 private:
  /// An empty mount point must not pass for an empty store, nor be written to.
  void check_mounted() const {
    std::error_code error;
    if (fs::exists(root_ / kIncomingFolder, error)) return;
    check(error, "reach", root_);
    fail(ErrorKind::kUnavailable, "Deep storage is missing from {}. Is it mounted?",
         root_.string());
  }

  /// Those at the top stay, as they are few and soon wanted again.
  void remove_empty_folders(fs::path folder) const {
    while (folder.has_parent_path() && ::rmdir((root_ / folder).c_str()) == 0) {
      folder = folder.parent_path();
    }
  }

  std::error_code link_or_copy(const fs::path& from, const fs::path& to) const {
    std::error_code error;
    if (transfer_ == FolderTransfer::kLink) fs::create_hard_link(from, to, error);
    if (transfer_ == FolderTransfer::kCopy || error) fs::copy_file(from, to, error);
    if (std::error_code ignored; error && error != std::errc::file_exists) fs::remove(to, ignored);
    return error;
  }

  // Files may be removed while they are listed.
  void add_items(const fs::path& key, std::vector<Item>& items) const {
    std::error_code error;
    if (fs::is_directory(root_ / key, error)) {
      fs::directory_iterator entry(root_ / key, error);
      for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
        const fs::path child = key / entry->path().filename();
        if (child != kIncomingFolder) add_items(child, items);
      }
    } else if (const auto time = fs::last_write_time(root_ / key, error); !error) {
      const auto since_epoch = fs::file_time_type::clock::to_sys(time).time_since_epoch();
      items.push_back({.key = key, .modified = since_epoch / std::chrono::milliseconds(1)});
    }
    if (!is_absent(error)) check(error, "list", root_ / key);
  }

  fs::path root_;
  FolderTransfer transfer_;
};

}  // namespace

std::unique_ptr<DeepStorage> open_folder_storage(const std::string& root, FolderTransfer transfer) {
  make_folders(fs::path(root) / kIncomingFolder);
  sync_directory(fs::path(root) / "..");
  return std::make_unique<FolderStorage>(root, transfer);
}

std::unique_ptr<DeepStorage> reopen_folder_storage(const std::string& root) {
  return std::make_unique<FolderStorage>(root, FolderTransfer::kCopy);
}

}  // namespace ogham
