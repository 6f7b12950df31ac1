#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

// What the records of a push log mean.

namespace ogham {

/// Where the rows of a batch have their times, if no stored schema says.
struct TimeColumn {
  std::string name;
  std::string format;

  bool operator==(const TimeColumn&) const = default;
};

/// All that a replay needs, beside a record's body, to get the same rows.
struct LogLabel {
  enum class Kind : std::uint8_t {
    kRows,  // The body is a batch, as it came.
    kSpec,  // The body is the JSON by which the files after this one are read.
  };

  Kind kind = Kind::kRows;
  Millis arrived_at = 0;
  std::string key;          // Empty if the batch had none.
  bool only_lines = false;  // Otherwise objects may be in an array, or spread over lines.
  std::optional<TimeColumn> time_column;

  bool operator==(const LogLabel&) const = default;
};

std::string encode_label(const LogLabel& label);
LogLabel decode_label(std::string_view json);

/// The text of a batch that came as gzip or zstd, and otherwise nothing. `grow` is told of each
/// stretch of bytes, and may throw. Throws as decompress() does.
std::optional<std::string> expand_batch(std::string_view body,
                                        const std::function<void(std::size_t)>& grow = {});

}  // namespace ogham
