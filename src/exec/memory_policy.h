#pragma once

#include <cstddef>

#include "base/memory_budget.h"
#include "exec/query_context.h"

// How much an operator may hold, and when it should spill.

namespace ogham {

/// False if there is no space, or if the query may not have even the memory that spilling takes.
bool can_spill(const QueryContext& context);

/// What neither this query nor any other work has taken; only this query, if it has no spill space.
std::size_t free_memory_bytes(const QueryContext& context);

/// Whether so much is free that an operator may spend some on speed.
bool has_ample_memory(const QueryContext& context);

/// Sets the memory of an operator that is able to spill, and returns false if it should do so now:
/// that is, once it holds more than is left for the operators around it. Throws kResourceLimit
/// instead if the query cannot spill.
bool hold_or_spill(Reservation& memory, std::size_t bytes, const QueryContext& context);

}  // namespace ogham
