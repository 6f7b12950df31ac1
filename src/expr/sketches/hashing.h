#pragma once

#include <cstdint>

#include "expr/expr.h"

namespace ogham {

class FunctionRegistry;

/// How a sketch hashes a value, as Druid's does. Numbers are their eight bytes in any case.
enum class Hashing : std::uint8_t {
  kHllUtf16,
  kHllUtf8,
  kHyperUnique,  // As kHllUtf16, but an empty string counts.
  kTheta,
};

/// What a sketch adds for `value`: a LONG, or NULL for nothing. Being a scalar function of its own,
/// it is computed once for each entry of a dictionary.
Expr make_sketch_hash(Expr value, Hashing hashing);

void add_sketch_hash_function(FunctionRegistry& registry);

}  // namespace ogham
