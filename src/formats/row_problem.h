#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ogham {

/// A row of input that could not be read, or not all of it.
struct RowProblem {
  std::string file;
  std::uint64_t line = 0;  // Where the row starts, counted from 1.
  std::string cause;
  std::string input;     // An excerpt of the row.
  bool rejected = true;  // Otherwise the row is kept, with NULL for the value at fault.

  /// "events.csv, line 7: cause"
  std::string describe() const;
};

constexpr std::size_t kRecordExcerptBytes = 200;

/// The start of some input, fit for a message: short, valid UTF-8, and free of control characters.
std::string excerpt(std::string_view text, std::size_t bytes_max = 60);

bool is_valid_utf8(std::string_view text);

}  // namespace ogham
