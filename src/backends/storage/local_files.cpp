#include "backends/storage/local_files.h"

#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

namespace ogham {
namespace {

namespace fs = std::filesystem;

void check(const std::error_code& error, std::string_view action, const std::string& path) {
  if (error) fail(ErrorKind::kIo, "Cannot {} {}: {}.", action, path, error.message());
}

}  // namespace

void make_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  check(error, "create the folder", path);
}

void make_private_folder(const std::string& path) {
  if (::access(path.c_str(), F_OK) == 0) return;
  make_folders(path);
  if (::chmod(path.c_str(), S_IRWXU) != 0) fail_io("protect", path);
}

std::vector<std::string> list_folder(const std::string& path) {
  std::error_code error;
  fs::directory_iterator entry(path, error);
  if (error == std::errc::no_such_file_or_directory) return {};
  std::vector<std::string> names;
  for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  check(error, "list", path);
  return names;
}

void remove_path(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  check(error, "remove", path);
}

ScratchFolder::ScratchFolder(const std::string& parent) : path_(parent + "/XXXXXX") {
  make_folders(parent);
  if (::mkdtemp(path_.data()) == nullptr) fail_io("create a folder in", parent);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;  // The server empties its scratch space whenever it starts.
  fs::remove_all(path_, ignored);
}

}  // namespace ogham
