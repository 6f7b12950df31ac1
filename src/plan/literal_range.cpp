#include "plan/literal_range.h"

#include <algorithm>
#include <array>
#include <limits>

namespace ogham {

bool compares_column_with_literal(const Expr& condition) {
  constexpr std::array kComparisons = {functions::kEqual, functions::kLess, functions::kLessOrEqual,
                                       functions::kGreater, functions::kGreaterOrEqual};
  return condition.kind == Expr::Kind::kCall &&
         std::ranges::contains(kComparisons, condition.function) && condition.args[0].is_column() &&
         condition.args[1].is_literal() && !is_null(condition.args[1].value);
}

std::optional<LongRange> range_passing(const Expr& condition) {
  if (!compares_column_with_literal(condition)) return std::nullopt;
  const auto* literal = std::get_if<std::int64_t>(&condition.args[1].value);
  if (literal == nullptr) return std::nullopt;

  constexpr std::int64_t kMin = std::numeric_limits<std::int64_t>::min();
  constexpr std::int64_t kMax = std::numeric_limits<std::int64_t>::max();
  constexpr LongRange kNone = {.low = 1, .high = 0};
  if (condition.is_call(functions::kLessOrEqual)) return LongRange{.low = kMin, .high = *literal};
  if (condition.is_call(functions::kGreaterOrEqual))
    return LongRange{.low = *literal, .high = kMax};
  if (condition.is_call(functions::kLess)) {
    return *literal == kMin ? kNone : LongRange{.low = kMin, .high = *literal - 1};
  }
  if (condition.is_call(functions::kGreater)) {
    return *literal == kMax ? kNone : LongRange{.low = *literal + 1, .high = kMax};
  }
  return LongRange{.low = *literal, .high = *literal};
}

}  // namespace ogham
