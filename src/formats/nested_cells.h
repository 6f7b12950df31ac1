#pragma once

#include "formats/record_block.h"
#include "vector/nested.h"
#include "vector/rows.h"
#include "vector/type.h"

// Between cells and packed values, and the types that cells suggest.

namespace ogham {

void pack_cell(Cell cell, const RecordBlock& block, NestedWriter& writer);

/// Copies what it needs of `value` into the block.
Cell unpack_cell(Nested value, RecordBlock& block);

/// The plainest type that holds a cell: NULL, LONG (for a boolean too), DOUBLE, STRING, an array of
/// one of those three, or JSON.
Type type_of(Cell cell, const RecordBlock& block);

/// The same for several.
Type type_of(const CellColumn& column, Rows rows, const RecordBlock& block);

}  // namespace ogham
