#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ogham {

/// An open file, closed on destruction. Every failure throws kIo with the path and the cause.
class File {
 public:
  static File open_for_reading(const std::string& path);
  /// Creates the file, or empties it.
  static File create(const std::string& path);

  /// Takes over an open descriptor. `path` is for messages.
  File(int descriptor, std::string path);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  std::uint64_t size() const;

  /// Reads from the current position, and falls short of `capacity` only at the end.
  std::size_t read(char* buffer, std::size_t capacity);
  /// Writes all of `bytes`, unbuffered.
  void write(std::string_view bytes);
  /// Returns once the contents would survive a power cut.
  void sync();
  /// False if another process has the lock. It lasts until the file is closed.
  bool try_lock();

 private:
  int descriptor_;
  std::string path_;
};

/// A whole file, mapped read-only. The file may be unlinked meanwhile, but never rewritten.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// Replaces any file at `to`.
void rename_file(const std::string& from, const std::string& to);

/// Makes the creation, renaming or removal of entries in a folder durable.
void sync_directory(const std::string& path);

/// Throws kIo for the current errno: "Cannot <action> <path>: <cause>."
[[noreturn]] void fail_io(std::string_view action, std::string_view path);

}  // namespace ogham
