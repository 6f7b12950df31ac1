#include "expr/sketches/settings.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include <fmt/ranges.h>

#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "expr/sketches/quantiles.h"
#include "expr/sketches/theta.h"

namespace ogham {
namespace {

std::int64_t power_of_two_setting(const Expr& given, std::string_view name, std::int64_t least,
                                  std::int64_t most) {
  const std::int64_t value = whole_setting(given, name, least, most);
  if (std::has_single_bit(static_cast<std::uint64_t>(value))) return value;
  fail(ErrorKind::kInvalidInput, "The sketch's {} must be a power of 2, not {}.", name, value);
}

}  // namespace

double number_setting(const Expr& given, std::string_view name) {
  if (given.is_literal() && given.type.is_scalar()) {
    const Expr number = convert(given, kDoubleType, {});
    const auto* value = std::get_if<double>(&number.value);
    if (value != nullptr && std::isfinite(*value)) return *value;
  }
  fail(ErrorKind::kInvalidInput, "The sketch's {} must be a constant number.", name);
}

std::int64_t whole_setting(const Expr& given, std::string_view name, std::int64_t least,
                           std::int64_t most) {
  const double value = number_setting(given, name);
  if (value ==
      std::clamp(std::floor(value), static_cast<double>(least), static_cast<double>(most))) {
    return static_cast<std::int64_t>(value);
  }
  fail(ErrorKind::kInvalidInput, "The sketch's {} must be a whole number from {} to {}, not {}.",
       name, least, most, value);
}

std::size_t choice_setting(const Expr& given, std::string_view name,
                           std::initializer_list<std::string_view> choices) {
  const auto* text = given.is_literal() ? std::get_if<std::string>(&given.value) : nullptr;
  const auto* found = std::ranges::find_if(choices, [text](std::string_view choice) {
    return text != nullptr && equal_ignoring_case(*text, choice);
  });
  if (found != choices.end()) return found - choices.begin();
  fail(ErrorKind::kInvalidInput, "The sketch's {} must be one of the constants '{}'.", name,
       fmt::to_string(fmt::join(choices, "', '")));
}

Hll hll_of_settings(const Expr& lg_k, const Expr& width) {
  return Hll(
      static_cast<int>(whole_setting(lg_k, "lgK", Hll::kLgKMin, Hll::kLgKMax)),
      static_cast<HllWidth>(choice_setting(width, "tgtHllType", {"HLL_4", "HLL_6", "HLL_8"})));
}

std::size_t theta_size_setting(const Expr& given) {
  return power_of_two_setting(given, "size", Theta::kSizeMin, Theta::kSizeMax);
}

std::uint16_t quantiles_k_setting(const Expr& given) {
  return power_of_two_setting(given, "k", Quantiles::kKMin, Quantiles::kKMax);
}

}  // namespace ogham
