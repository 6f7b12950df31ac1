#pragma once

#include <cstddef>
#include <memory>

#include "segment/column.h"
#include "segment/layout.h"
#include "segment/stored_part.h"

// The readers of each encoding. Opening one touches none of its parts.

namespace ogham {

std::unique_ptr<const Column> open_number_column(const std::shared_ptr<const SegmentBytes>& segment,
                                                 const ColumnLayout& layout, std::size_t rows);

std::unique_ptr<const Column> open_string_column(const std::shared_ptr<const SegmentBytes>& segment,
                                                 const ColumnLayout& layout, std::size_t rows);

}  // namespace ogham
