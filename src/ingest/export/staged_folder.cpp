#include "ingest/export/staged_folder.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <ranges>
#include <utility>

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/random_id.h"
#include "ingest/read_roots.h"

namespace ogham {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kFolderMode = 0777;
constexpr mode_t kFileMode = 0666;

[[noreturn]] void fail_occupied(const std::string& path) {
  fail(ErrorKind::kConflict, "Cannot export to {}, which must be an empty folder or not exist.",
       path);
}

File open_within(const File& parent, const std::string& name, int flags) {
  const std::string path = fs::path(parent.path()) / name;
  const int descriptor =
      ::openat(parent.descriptor(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, kFileMode);
  if (descriptor < 0) fail_io("open", path);
  return {descriptor, path};
}

File open_folder(const File& parent, const std::string& name) {
  return open_within(parent, name, O_RDONLY | O_DIRECTORY);
}

/// Returns false if it is there already.
bool make_folder(const File& parent, const std::string& name) {
  if (::mkdirat(parent.descriptor(), name.c_str(), kFolderMode) == 0) {
    open_folder(parent, ".").sync();
    return true;
  }
  if (errno != EEXIST) fail_io("create", (fs::path(parent.path()) / name).string());
  return false;
}

File make_and_open(const fs::path& path) {
  File folder(::open("/", O_PATH | O_CLOEXEC), "/");
  for (const fs::path& step : path.relative_path()) {
    make_folder(folder, step);
    folder = open_within(folder, step, O_PATH | O_DIRECTORY);
  }
  return open_folder(folder, ".");
}

File make_new(const File& parent, const std::string& name) {
  ensure(make_folder(parent, name), "a random name is new");
  return open_folder(parent, name);
}

std::string new_hidden_name() {
  return fmt::format(".export-{}.partial", random_id());
}

}  // namespace

std::string resolve_export_path(const std::string& path, std::span<const std::string> roots) {
  const ReadRoots allowed(roots);
  const std::optional<std::string> resolved =
      roots.empty() ? std::nullopt : allowed.try_resolve(fs::path(roots.front()) / path);
  // The hidden folder lies beside it, so a root itself will not do.
  if (!resolved || !allowed.try_resolve(fs::path(*resolved).parent_path())) {
    fail(ErrorKind::kForbidden,
         "The server may not export to {}, which does not lead beneath [{}]. Start it with "
         "--allow-write for a folder above that.",
         path.c_str(), fmt::to_string(fmt::join(roots, ", ")));
  }
  std::error_code error;
  const fs::file_status status = fs::symlink_status(*resolved, error);
  if (fs::exists(status) && !(fs::is_directory(status) && fs::is_empty(*resolved, error))) {
    fail_occupied(path);
  }
  return *resolved;
}

StagedFolder::StagedFolder(std::string path)
    : path_(std::move(path)),
      hidden_name_(new_hidden_name()),
      parent_(make_and_open(fs::path(path_).parent_path())),
      folder_(make_new(parent_, hidden_name_)) {}

StagedFolder::~StagedFolder() {
  if (is_committed_) return;
  for (const std::string& name : made_ | std::views::reverse) {
    ::unlinkat(folder_.descriptor(), name.c_str(), name.ends_with('/') ? AT_REMOVEDIR : 0);
  }
  ::unlinkat(parent_.descriptor(), hidden_name_.c_str(), AT_REMOVEDIR);
}

File StagedFolder::create(const std::string& folder, const std::string& name) {
  if (!folder.empty() && make_folder(folder_, folder)) made_.push_back(folder + '/');
  File within = open_folder(folder_, folder.empty() ? "." : folder);
  made_.push_back(fs::path(folder) / name);
  File file = open_within(within, name, O_WRONLY | O_CREAT | O_EXCL);
  within.sync();
  return file;
}

void StagedFolder::commit() {
  const std::string name = fs::path(path_).filename();
  // A folder is renamed over an empty one, and over nothing else.
  const int parent = parent_.descriptor();
  if (::renameat(parent, hidden_name_.c_str(), parent, name.c_str()) != 0) {
    if (errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR) fail_occupied(path_);
    fail_io("create", path_);
  }
  is_committed_ = true;
  parent_.sync();
}

}  // namespace ogham
