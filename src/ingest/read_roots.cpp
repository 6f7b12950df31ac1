#include "ingest/read_roots.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>

#include <fcntl.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/error.h"

namespace ogham {
namespace {

namespace fs = std::filesystem;

/// Empty if the path cannot be followed.
fs::path without_links(const std::string& path) {
  std::error_code error;
  // Twice, because absent/../link only becomes a path that exists the first time.
  const fs::path resolved =
      fs::weakly_canonical(fs::weakly_canonical(fs::absolute(path, error), error), error);
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool is_beneath(const fs::path& path, const fs::path& root) {
  return !root.empty() && std::ranges::mismatch(root, path).in1 == root.end();
}

/// To fnmatch, a bracket would start a set of characters.
std::string wildcard_pattern(std::string_view filter) {
  std::string pattern;
  for (const char character : filter) {
    if (character == '[' || character == '\\') pattern += '\\';
    pattern += character;
  }
  return pattern;
}

}  // namespace

ReadRoots::ReadRoots(std::span<const std::string> folders) {
  for (const std::string& folder : folders) roots_.push_back(without_links(folder));
}

std::optional<std::string> ReadRoots::try_resolve(const std::string& path) const {
  const fs::path resolved = path.contains('\0') ? fs::path() : without_links(path);
  const auto holds_it = [&](const std::string& root) { return is_beneath(resolved, root); };
  if (std::ranges::none_of(roots_, holds_it)) return std::nullopt;
  return resolved.string();
}

std::string ReadRoots::resolve(const std::string& path) const {
  if (const std::optional<std::string> resolved = try_resolve(path)) return *resolved;
  fail(ErrorKind::kForbidden,
       "The server may not read {}, which does not lead beneath {}. Start it with --allow-read "
       "for that folder, or send the file with `ogham ingest`.",
       path.c_str(), fmt::format("[{}]", fmt::join(roots_, ", ")));
}

File ReadRoots::open(const std::string& path) const {
  // The resolved path had no links, so one that is met now was put there since, and is refused.
  const fs::path steps = fs::path(resolve(path)).relative_path();
  File opened(::open("/", O_PATH | O_CLOEXEC), path);
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    const int mode = std::next(step) == steps.end() ? O_RDONLY | O_NONBLOCK : O_PATH | O_DIRECTORY;
    const int descriptor =
        ::openat(opened.descriptor(), step->c_str(), mode | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) fail_io("open", path);
    opened = File(descriptor, path);
  }
  struct stat status{};
  if (::fstat(opened.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) {
    fail(ErrorKind::kInvalidInput, "{} is not a regular file.", path);
  }
  return opened;
}

std::vector<std::string> ReadRoots::find(const std::string& folder,
                                         const std::string& filter) const {
  const std::string pattern = wildcard_pattern(filter);
  std::vector<std::string> found;
  std::set<std::string> seen;  // Links can lead to a folder twice, or in a circle.
  for (std::vector<std::string> pending = {folder}; !pending.empty();) {
    const std::string current = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(resolve(current)).second) continue;
    try {
      for (const fs::directory_entry& entry : fs::directory_iterator(current)) {
        if (entry.is_directory()) {
          pending.push_back(entry.path());
        } else if (::fnmatch(pattern.c_str(), entry.path().filename().c_str(), 0) == 0) {
          found.push_back(entry.path());
        }
      }
    } catch (const fs::filesystem_error& error) {
      fail(ErrorKind::kInvalidInput, "Cannot list {}: {}.", current, error.code().message());
    }
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace ogham
