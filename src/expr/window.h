#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/time_zone.h"
#include "expr/aggregate.h"

namespace ogham {

/// The rows of its partition that a row's aggregate reads. A plain value.
struct WindowFrame {
  /// Otherwise 0 takes in the rows that tie with the current one, and is the only distance.
  bool counts_rows = false;
  /// How far after the current row the first and the last are. Empty for the partition's ends.
  std::optional<std::int64_t> first;
  std::optional<std::int64_t> last = 0;
};

/// A window function, or any aggregate. A plain value.
struct WindowCall {
  AggregateCall call;
  WindowFrame frame;
};

enum class WindowKind : std::uint8_t {
  kRowNumber,
  kRank,
  kDenseRank,
  kPercentRank,
  kCumeDist,
  kNtile,  // A literal number of tiles.
  kLag,    // These two have a value, a literal distance and a fallback of the value's type.
  kLead,
  kFirstValue,
  kLastValue,
};

/// The registry's entry for a function that is only for windows.
struct WindowFunction {
  std::string_view name;  // In lower case; SQL uses the same name in any case.
  WindowKind kind;
  std::string_view doc;
};

std::span<const WindowFunction> window_functions();
/// Null if there is none of that lower-case name.
const WindowFunction* find_window_function(std::string_view name);

/// Throws kInvalidInput if the arguments do not suit it.
AggregateCall resolve_window_function(const WindowFunction& function, std::vector<Expr> args,
                                      const TimeZone& zone);

}  // namespace ogham
