#pragma once

#include <array>
#include <optional>

#include "vector/vector.h"

// A value together with its time, as a first or last metric stores it. docs/ingestion.md gives the
// bytes.

namespace ogham {

bool is_timed(Type type);
/// Empty unless `value` is a number or a text.
std::optional<Type> timed(Type value);
/// Any other type stays as it is.
Type untimed(Type type);

/// NULL where the time is. Both are flat.
Vector join_timed(const Vector& values, const Vector& times);
/// The values and the times.
std::array<Vector, 2> split_timed(const Vector& states);

}  // namespace ogham
