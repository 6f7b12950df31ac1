#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "roles/coordinator/ledger.h"

// Giving each segment the copies that its rule asks for.

namespace ogham {

/// Drops the copies that a segment has too many of. It never drops the last one, nor any before
/// its replacement is served.
void trim_copies(SegmentState& segment, Ledger& ledger);

/// Orders a copy of a segment that has none. Returns false if it could not.
bool load_first_copy(SegmentState& segment, Ledger& ledger);

/// Orders the copies that a segment lacks, counting those on lost servers as present.
void load_replicas(SegmentState& segment, Ledger& ledger);

/// Why a segment with no copy will not get one unless an operator steps in. Empty if it may.
std::optional<std::string> lasting_obstacle(const SegmentState& segment, const Ledger& ledger);

}  // namespace ogham
