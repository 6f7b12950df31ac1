#include "timeline/segment_id.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "base/time_text.h"

namespace ogham {

std::string SegmentId::to_string() const {
  const std::string stem = fmt::format("{}_{}_{}_{}", datasource, format_iso_time(interval.start),
                                       format_iso_time(interval.end), format_iso_time(version));
  return partition == 0 ? stem : fmt::format("{}_{}", stem, partition);
}

std::size_t hash_value(const SegmentId& id) {
  std::uint64_t hash = hash_bytes(id.datasource) + id.partition;
  for (const Millis part : {id.interval.start, id.interval.end, id.version}) {
    hash = hash_word(hash ^ static_cast<std::uint64_t>(part));
  }
  return hash;
}

}  // namespace ogham
