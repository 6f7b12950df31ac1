#pragma once

#include <map>
#include <optional>
#include <string>

#include "roles/coordinator/ledger.h"

// Giving each segment the copies that its rule asks for.

namespace ogham {

/// Drops the copies that a segment has too many of. It never drops the last one, nor any before
/// its replacement is served.
void trim_copies(SegmentState& segment, Ledger& ledger);

/// Orders a copy of a segment that has none. Returns false if it could not.
bool load_first_copy(SegmentState& segment, Ledger& ledger);

/// The bytes to be freed in each tier.
using Shortfalls = std::map<const Ledger::Tier*, double>;

/// For a segment that queries need and that has no copy: notes it if all servers are too full.
void note_shortfall(const SegmentState& segment, const Ledger& ledger, Shortfalls& shortfalls);

/// Drops a spare copy where there is a shortfall, since any copy of one segment is worth more than
/// a second of another.
void give_up_room(const SegmentState& segment, Ledger& ledger, Shortfalls& shortfalls);

/// Orders the copies that a segment lacks, counting those on lost servers as present.
/// None goes to a tier with a shortfall.
void load_replicas(SegmentState& segment, Ledger& ledger, const Shortfalls& shortfalls);

/// Why a segment with no copy will not get one unless an operator steps in. Empty if it may.
std::optional<std::string> lasting_obstacle(const SegmentState& segment, const Ledger& ledger);

}  // namespace ogham
