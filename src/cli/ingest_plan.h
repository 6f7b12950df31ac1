#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/input_format.h"
#include "ingest/infer/schema.h"

namespace ogham {

/// Everything that `ogham ingest` has chosen or been told.
struct IngestPlan {
  std::string datasource;
  bool replace = false;
  std::optional<std::uint64_t> bad_rows_max;
  std::vector<std::string> range_columns;  // At most one of these two has any.
  std::vector<std::string> hash_columns;
  std::uint32_t segment_rows = 5'000'000;
  std::uint32_t subtasks = 1;
  std::vector<std::string> files;
  std::string compression;
  InputFormat format;
  InferredSchema schema;

  /// Lines that tell the user what was chosen.
  std::vector<std::string> describe() const;

  /// Druid's JSON for the task, given the id of each file's upload.
  std::string task_json(std::span<const std::string> uploads) const;
};

}  // namespace ogham
