#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "vector/vector.h"

// The forms that evaluate an argument only for the rows that still need it, so that a guard such
// as `x <> 0 AND 1 / x > 0` prevents the error behind it.

namespace ogham {

/// Evaluates argument number `arg` for some of the rows.
using LazyArgument = std::function<Vector(std::size_t arg, Rows rows)>;

/// Three-valued AND, whose `decisive` value is 0, or OR, whose is 1.
Vector evaluate_junction(std::int64_t decisive, std::size_t args, std::size_t rows,
                         const LazyArgument& argument);
Vector evaluate_case(Type type, std::size_t args, std::size_t rows, const LazyArgument& argument);
Vector evaluate_coalesce(Type type, std::size_t args, std::size_t rows,
                         const LazyArgument& argument);

/// For each row, 1 if `condition` is `truth` there, and 0 if it is the opposite or NULL.
std::vector<std::uint8_t> flag_truth(const Vector& condition, bool truth);

}  // namespace ogham
