#pragma once

#include <string>

#include <arrow/type_fwd.h>

#include "formats/record_block.h"

namespace ogham {

/// The values of an array that has been validated, one for each of the block's rows. Throws
/// kUnsupported for a type that has no counterpart.
CellColumn read_arrow_cells(std::string name, const arrow::Array& array, bool binary_as_string,
                            RecordBlock& block);

}  // namespace ogham
