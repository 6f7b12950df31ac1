#pragma once

#include <string>
#include <string_view>

#include "backends/metadata/records.h"
#include "timeline/partitioning.h"

namespace ogham {

/// A segment's partitioning as the metadata store keeps it. The bounds of a range are text, so
/// that NaN and every 64-bit integer survive.
std::string format_partitioning(const Partitioning& partitioning);

/// Null for a kind or a hash function from a newer Ogham: such a segment is just never ruled out.
/// Throws kCorrupt.
std::shared_ptr<const Partitioning> parse_partitioning(std::string_view json);

/// Druid's shardSpec, as JSON: of the type numbered, hashed, range or tombstone.
std::string shard_spec_json(const SegmentRecord& segment);

}  // namespace ogham
