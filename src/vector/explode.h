#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vector/batch.h"

namespace ogham {

/// A batch whose multi-value rows have been turned into a row for each value.
struct Exploded {
  Batch batch;
  std::vector<std::uint32_t> origins;  // For each row, the one that it came from. Ascending.
};

/// Gives each combination of values of the given columns a row, repeating the other columns.
/// Columns that have no rows are left so. Throws kResourceLimit if combinations run away.
Exploded explode(Batch batch, std::span<const std::uint32_t> columns);

/// For each element of a list, its row.
std::vector<std::uint32_t> rows_of_elements(const Vector& list);

}  // namespace ogham
