#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "timeline/segment_id.h"

// Where things lie in deep storage. Keys are stored, and hold no colons, which HDFS refuses.

namespace ogham {

/// A user's name for something as one short part of a path. Different names give different parts,
/// none of which starts with a dot.
std::string path_part(std::string_view name);

/// segments/datasource/start_end/version/partition/attempt.ogham
std::string segment_key(const SegmentId& id, std::string_view attempt);

/// segments/datasource/start_end/sequence-N/slot/hash-, to which an attempt is added. Replicas
/// whose files have the same bytes have the same stem.
std::string streamed_key_stem(std::string_view datasource, Interval rows, std::int64_t sequence,
                              std::uint32_t slot, std::uint64_t hash);
std::string streamed_key(std::string_view stem, std::string_view attempt);

constexpr std::string_view kUploadsFolder = "uploads";
std::string upload_key(std::string_view upload_id);

}  // namespace ogham
