#pragma once

#include "backends/metrics.h"
#include "roles/overlord/overlord.h"

namespace ogham {

/// Of tasks, streams and their lag.
void write_metrics(Overlord& overlord, MetadataStore& metadata, MetricsPage& page);

}  // namespace ogham
