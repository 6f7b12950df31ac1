#include "native/ordering.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "base/text_cursor.h"
#include "native/values.h"

namespace ogham::native {
namespace {

// In the order of Ordering.
constexpr auto kNames = std::to_array<std::string_view>(
    {"lexicographic", "alphanumeric", "numeric", "strlen", "version", "natural"});

}  // namespace

Ordering read_ordering(const JsonField& spec, Ordering fallback) {
  if (spec.is_null()) return fallback;
  const JsonField name = spec.is_object() ? spec["type"] : spec;
  const auto* found = std::ranges::find(kNames, ascii_lower(name.text()));
  if (found == kNames.end()) name.reject("lexicographic, alphanumeric, numeric, strlen or version");
  return static_cast<Ordering>(found - kNames.begin());
}

Expr sort_key(Expr value, Ordering ordering) {
  if (!value.type.is_scalar() || ordering == Ordering::kNatural) return value;
  if (ordering == Ordering::kNumeric && value.type != kStringType) return value;
  value = as_text(std::move(value));
  if (ordering == Ordering::kLexicographic) return value;
  return call(std::string(kNames.at(std::to_underlying(ordering))) + "_order", std::move(value));
}

}  // namespace ogham::native
