#pragma once

#include "vector/vector.h"

namespace ogham {

/// Only text can be stored with several values in a row: throws kInvalidInput for any other type.
Vector storable(const Vector& values, const Field& field);

}  // namespace ogham
