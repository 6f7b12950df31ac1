#pragma once

#include <span>

#include "exec/fragment_runner.h"
#include "plan/fragment.h"

namespace ogham {

/// The same fragment, with each JSON_VALUE of a constant path reading that path's own column, if
/// these segments have one.
Fragment with_path_columns(Fragment fragment, std::span<const SegmentSlice> slices);

}  // namespace ogham
