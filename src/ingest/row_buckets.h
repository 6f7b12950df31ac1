#pragma once

#include <cstdint>
#include <vector>

#include "ingest/partitions_spec.h"
#include "ingest/sink_spec.h"
#include "ingest/steps.h"
#include "segment/segment.h"

// Reads the partition dimensions of a run. A column that it lacks is NULL.

namespace ogham {

/// A few hundred rows for each segment that the run's rows would fill. Throws kInvalidInput if a
/// range has a multi-value dimension.
std::vector<Sample> sample_rows(const Segment& run, const SinkSpec& sink,
                                const PartitionsSpec& spec);

/// The bucket of each row.
std::vector<std::uint32_t> bucket_rows(const Segment& run, const SinkSpec& sink,
                                       const PartitionsSpec& spec, const ChunkPlan& plan);

}  // namespace ogham
