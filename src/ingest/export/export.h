#pragma once

#include <cstdint>
#include <string>

#include "base/time_zone.h"
#include "formats/json_field.h"
#include "ingest/query/task_engine.h"
#include "sql/change.h"

namespace ogham {

/// INSERT INTO EXTERN(...), checked.
struct ExportSpec {
  std::string path;
  std::string format;  // csv or parquet.
  std::uint64_t rows_per_file = 0;

  /// Throws kUnsupported for a destination or a format that Ogham lacks.
  static ExportSpec parse(const ExportTarget& target, const JsonField& context);
};

/// Writes the query's rows, in order, to a folder that appears whole or not at all.
void export_rows(const ExportSpec& spec, Plan query, const TimeZone& zone, TaskEngine& engine,
                 const TaskEnvironment& environment, TaskProgress& progress);

}  // namespace ogham
