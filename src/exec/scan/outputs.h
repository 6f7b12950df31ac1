#pragma once

#include <span>

#include "exec/fragment_stream.h"
#include "exec/group/shared_dictionaries.h"
#include "exec/scan/scan.h"
#include "exec/stream.h"

// The three things that a fragment can make of the rows that pass its filter. Each runs as its
// result is read, so the scan and `stats`, which has an entry for each worker, must outlive that.

namespace ogham {

using Pieces = std::generator<FragmentPiece>;

/// The rows, in the order of the morsels.
Pieces scan_rows(Scan& scan, std::span<FragmentStats> stats);

/// The first rows in the fragment's order.
Pieces scan_top_rows(Scan& scan, std::span<FragmentStats> stats);

/// The groups of all the segments, merged unless the fragment has them kept apart.
Pieces scan_groups(Scan& scan, SharedDictionaries& shared, std::span<FragmentStats> stats);

}  // namespace ogham
