#include "exec/scan/integer_codes.h"

#include <algorithm>

#include "exec/group/key_domain.h"
#include "vector/kernels.h"

namespace ogham {

std::optional<IntegerCodes> IntegerCodes::find(const Column& column, std::uint64_t codes_max) {
  const Bounds bounds = column.packed()->bounds();
  const std::optional<std::uint64_t> codes = KeyDomain{.bounds = bounds}.size();
  if (!codes || *codes > codes_max) return std::nullopt;
  return IntegerCodes(bounds.min, static_cast<std::uint32_t>(*codes - 1));
}

Vector IntegerCodes::values() const {
  Vector all = Vector::flat(kLongType, null_code_ + 1);
  const std::span<std::int64_t> numbers = all.mutable_values<std::int64_t>();
  for (std::uint32_t code = 0; code < null_code_; ++code) numbers[code] = min_ + code;
  numbers.back() = 0;
  all.mutable_nulls().back() = 1;
  return all;
}

void IntegerCodes::number(const Vector& rows, std::span<std::uint32_t> codes) const {
  std::ranges::fill(codes, 0);
  add_scaled(rows.values<std::int64_t>(), static_cast<std::uint32_t>(min_), 1, codes);
  for (const std::uint32_t row : list_flags(rows.nulls(), 1)) codes[row] = null_code_;
}

}  // namespace ogham
