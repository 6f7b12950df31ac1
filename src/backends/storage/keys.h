#pragma once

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

constexpr std::string_view kUploadsFolder = "uploads";
std::string upload_key(std::string_view upload_id);

}  // namespace ogham
