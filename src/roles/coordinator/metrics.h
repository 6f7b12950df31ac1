#pragma once

#include "backends/metrics.h"
#include "roles/coordinator/coordinator.h"

namespace ogham {

/// Of segments and Historicals.
void write_metrics(Coordinator& coordinator, MetricsPage& page);

}  // namespace ogham
