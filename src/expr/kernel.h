#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "base/granularity.h"
#include "expr/expr.h"
#include "vector/vector.h"

namespace ogham {

/// Computes one call for `rows` rows. Each argument is flat or constant, and so is the result; the
/// Evaluator has dealt with dictionaries and multi-value rows. Thread-safe.
using Kernel = std::function<Vector(std::span<const Vector> args, std::size_t rows)>;

/// The kernel of a call, with its literal arguments (a pattern, a zone) prepared once. Not for
/// AND, OR, CASE and COALESCE, which the Evaluator runs itself. Throws kInvalidInput.
Kernel make_kernel(const Expr& call);

/// For a call whose first argument is a timestamp and whose others are literals: buckets within
/// each of which its value cannot change, if there are such. A scan then computes it once a bucket.
std::optional<Granularity> constant_within(const Expr& call);

}  // namespace ogham
