#pragma once

#include <span>

#include "ingest/query/stored_data.h"
#include "ingest/task_spec.h"

namespace ogham {

/// Writes the columns of these chunks, of which there is at least one, without rolling them up,
/// into one chunk that spans them. A column is indexed unless the first segment has it without.
SinkSpec sink_like(std::span<const StoredChunk> chunks, StoredData& stored);

}  // namespace ogham
