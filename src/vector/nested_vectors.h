#pragma once

#include <cstddef>

#include "vector/nested.h"
#include "vector/vector.h"
#include "vector/vector_builder.h"

// Between vectors and packed values.

namespace ogham {

/// Packs a row of a flat or constant vector of any type but a state.
void pack_row(const Vector& values, std::size_t row, NestedWriter& writer);

/// Also takes a multi-value vector, whose row is an array unless it has just one value.
void pack_one_or_several(const Vector& values, std::size_t row, NestedWriter& writer);

/// Appends `value` converted to `type`, the builder's, as CAST would. A scalar becomes an array of
/// one, and an array of one a scalar. An object, or a longer array, is NULL as a scalar.
void append_converted(Nested value, Type type, VectorBuilder& builder);

/// A flat vector of arrays from a list, whether multi-value or of an array type.
Vector pack_arrays(const Vector& list);

/// The reverse: a list of the arrays' type. A NULL array has no elements.
Vector unpack_arrays(const Vector& arrays);

/// The plainest type that holds `value`: NULL, LONG (for a boolean too), DOUBLE, STRING, an array
/// of one of those, or JSON. widen() combines the types of several.
Type type_of(Nested value);

}  // namespace ogham
