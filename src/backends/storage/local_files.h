#pragma once

#include <string>
#include <vector>

// Folders on this machine's disk. Every failure throws kIo with the path and the cause.

namespace ogham {

/// Creates the folder and any above it.
void make_folders(const std::string& path);

/// The same, but if it is new only its owner may enter it.
void make_private_folder(const std::string& path);

/// The names in a folder; none if it does not exist.
std::vector<std::string> list_folder(const std::string& path);

/// Removes a file, or a folder with all in it. Does nothing if there is neither.
void remove_path(const std::string& path);

/// A new, empty folder, removed with its contents on destruction.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace ogham
