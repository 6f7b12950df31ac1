#pragma once

#include <cstdint>

#include "base/cancellation.h"
#include "base/memory_budget.h"
#include "base/worker_pool.h"

namespace ogham {

class SpillSpace;

/// Whether string filters go through bitmap indexes. The answer is the same either way.
enum class IndexUse : std::uint8_t { kByCost, kAlways, kNever };

/// What a query may use in this process. Those things outlive the query's streams.
struct QueryContext {
  WorkerPool& workers;
  MemoryBudget& memory;
  const Cancellation& cancellation;
  IndexUse index_use = IndexUse::kByCost;
  SpillSpace* spill = nullptr;  // Null if what outgrows `memory` must fail instead.
};

}  // namespace ogham
