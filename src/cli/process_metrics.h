#pragma once

#include "backends/metrics.h"
#include "base/memory_budget.h"
#include "base/time.h"

namespace ogham {

/// Those that every process has, whatever its roles.
void write_process_metrics(const MemoryBudget& memory, Millis started_at, MetricsPage& page);

}  // namespace ogham
