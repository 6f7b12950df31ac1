#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file.h"

// One file of a write-ahead log. docs/streaming.md gives the layout.

namespace ogham {

/// A record survives a crash whole, or not at all.
struct LogRecord {
  std::string label;
  std::string body;
};

/// What a file says of itself. It is rewritten in place, and lies within one sector.
struct LogHeader {
  std::int64_t first_position = 0;  // Records are numbered on from this.
  /// A crash can tear only what lies beyond this length, so any fault within it is damage.
  std::uint64_t synced_bytes = 0;
  bool sealed = false;  // It ends at `synced_bytes`, for good.
};

/// Reads a file's records in order, up to any torn tail. Damage to what was synced, or its absence,
/// throws kCorrupt with the place. For one thread at a time.
class LogReader {
 public:
  explicit LogReader(const std::string& path);

  const LogHeader& header() const { return header_; }
  /// That of the next record.
  std::int64_t position() const { return position_; }

  /// Empty at the end.
  std::optional<LogRecord> next();

  /// At the end: the length of the tail that was passed over.
  std::uint64_t torn_bytes() const { return size_ - offset_; }

 private:
  friend class LogAppender;

  /// Returns what is wrong with it, if anything.
  std::string_view read_record(LogRecord& record);
  std::string read_bytes(std::size_t count);

  File file_;
  std::uint64_t size_;
  LogHeader header_;
  std::uint64_t offset_ = 0;
  std::int64_t position_ = 0;
  bool ended_ = false;
};

/// Adds records to a file. Failures throw kIo. For one thread at a time.
class LogAppender {
 public:
  /// Durably makes a file without records, in the place of any other.
  static LogAppender create(const std::string& path, std::int64_t first_position);

  /// Goes on after the records of a reader that has reached its end. Syncs them, and cuts off the
  /// torn tail.
  static LogAppender resume(const LogReader& reader);

  /// That of the next record.
  std::int64_t position() const { return position_; }

  /// Returns once all of them would survive a power cut, after one sync. If it fails they are taken
  /// back, and it can be called again.
  void append(std::span<const LogRecord* const> records);

  /// Durably ends the file, which takes no more room on the disk. Even if it fails, nothing more
  /// can be appended.
  void seal();

 private:
  LogAppender(File file, LogHeader header, std::int64_t position);

  void write_at(std::uint64_t offset, std::string_view bytes);
  void cut_tail();

  File file_;
  LogHeader header_;
  std::int64_t position_;
  bool has_tail_ = false;  // A failed append may have left bytes beyond those that were synced.
};

}  // namespace ogham
