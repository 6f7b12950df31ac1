#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/metadata/records.h"

namespace ogham {

/// A due segment of the datasource t, with one row and a column n.
inline SegmentRecord due_segment(Interval chunk, Millis version = 1, std::uint32_t partition = 0) {
  static const auto kFields = std::make_shared<const std::vector<Field>>(
      std::vector<Field>{{.name = std::string(kTimeColumn), .type = kTimestampType},
                         {.name = "n", .type = kLongType}});
  const SegmentId id = {
      .datasource = "t", .interval = chunk, .version = version, .partition = partition};
  return {.id = id,
          .file = StoredFile{.key = id.to_string(), .size_bytes = 100, .hash = 7},
          .rows = 1,
          .fields = kFields,
          .due = true,
          .publication = version};
}

}  // namespace ogham
