#pragma once

#include <cstdint>

#include "expr/expr.h"
#include "formats/json_field.h"

namespace ogham::native {

/// Druid's orders of text.
enum class Ordering : std::uint8_t {
  kLexicographic,
  kAlphanumeric,
  kNumeric,
  kStrlen,
  kVersion,
  kNatural
};

/// Takes a name, or an object with that as its type.
Ordering read_ordering(const JsonField& spec, Ordering fallback = Ordering::kLexicographic);

/// An expression whose plain order is that of `value` under `ordering`. NULL stays NULL.
Expr sort_key(Expr value, Ordering ordering);

}  // namespace ogham::native
