#pragma once

#include <cstdint>
#include <string_view>

namespace ogham {

constexpr std::string_view kOneMonth = "P1M";
constexpr std::string_view kOneMillisecond = "PT0.001S";

/// A number of months or of milliseconds.
struct IntervalLiteral {
  std::string_view period;  // kOneMonth or kOneMillisecond.
  std::int64_t count = 0;
};

/// Reads INTERVAL 'text' first TO last, such as '1 12:30' DAY TO MINUTE. For a single unit `last`
/// is `first`. Throws kInvalidInput.
IntervalLiteral parse_interval_literal(std::string_view text, std::string_view first,
                                       std::string_view last);

}  // namespace ogham
