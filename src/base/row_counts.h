#pragma once

#include <cstdint>

namespace ogham {

/// What became of a task's or a stream's input. Each row is in exactly one of the first four
/// counts.
struct RowCounts {
  std::uint64_t processed = 0;
  std::uint64_t processed_with_error = 0;  // Stored, with NULL for a value of the wrong type.
  std::uint64_t thrown_away = 0;           // Empty, filtered out, or at a time that is not wanted.
  std::uint64_t unparseable = 0;
  std::uint64_t bytes = 0;  // After decompression.

  RowCounts& operator+=(const RowCounts& more) {
    processed += more.processed;
    processed_with_error += more.processed_with_error;
    thrown_away += more.thrown_away;
    unparseable += more.unparseable;
    bytes += more.bytes;
    return *this;
  }
};

}  // namespace ogham
