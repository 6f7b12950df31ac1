#pragma once

#include "roles/coordinator/ledger.h"

namespace ogham {

/// Orders moves from the fuller servers of each tier to the emptier ones. A move is only a load:
/// once it is served, the segment has a copy too many, and the fullest holder drops its own.
void plan_moves(Ledger& ledger);

}  // namespace ogham
