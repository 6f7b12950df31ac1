#include <chrono>
#include <filesystem>
#include <set>
#include <system_error>

#include "backends/storage/deep_storage.h"
#include "backends/storage/local_files.h"
#include "base/error.h"
#include "base/file.h"
#include "base/worker_pool.h"

namespace ogham {
namespace {

namespace fs = std::filesystem;

// Syncs that wait at the same time share one flush of the disk.
constexpr std::size_t kSyncThreads = 16;

void link_or_copy(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_hard_link(from, to, error);
  if (error) fs::copy_file(from, to, error);
  if (error) {
    fail(ErrorKind::kIo, "Cannot copy {} to {}: {}.", from.string(), to.string(), error.message());
  }
}

class FolderStorage final : public DeepStorage {
 public:
  explicit FolderStorage(const std::string& root) : root_(root) {
    make_folders(root_);
    sync_directory(root_ / "..");
  }

  void put(const std::string& key, const std::string& path) override {
    const fs::path target = root_ / key;
    make_folders(target.parent_path());
    link_or_copy(path, target);
  }

  void sync(std::span<const std::string> keys) override {
    std::set<fs::path> files_and_folders = {root_};
    for (const std::string& key : keys) {
      for (fs::path part = key; !part.empty(); part = part.parent_path()) {
        files_and_folders.insert(root_ / part);
      }
    }
    const std::vector<fs::path> paths(std::from_range, files_and_folders);
    WorkerPool(kSyncThreads).run(paths.size(), [&](std::size_t index, std::size_t /*worker*/) {
      File::open_for_reading(paths[index]).sync();
    });
  }

  void fetch(const std::string& key, const std::string& path) override {
    std::error_code error;
    if (!fs::exists(root_ / key, error) && !error) {
      fail(ErrorKind::kNotFound, "Deep storage has no file {}.", (root_ / key).string());
    }
    link_or_copy(root_ / key, path);
  }

  void remove(const std::string& key) override { remove_path(root_ / key); }

  std::vector<Item> list(const std::string& folder) override {
    std::vector<Item> items;
    for (const std::string& name : list_folder(root_ / folder)) {
      const std::string key = fs::path(folder) / name;
      std::error_code gone;  // Files may be removed while they are listed.
      if (fs::is_directory(root_ / key, gone)) {
        items.append_range(list(key));
      } else if (const auto time = fs::last_write_time(root_ / key, gone); !gone) {
        const auto since_epoch = fs::file_time_type::clock::to_sys(time).time_since_epoch();
        items.push_back({.key = key, .modified = since_epoch / std::chrono::milliseconds(1)});
      }
    }
    return items;
  }

 private:
  fs::path root_;
};

}  // namespace

std::unique_ptr<DeepStorage> open_folder_storage(const std::string& root) {
  return std::make_unique<FolderStorage>(root);
}

}  // namespace ogham
