#pragma once

#include <string_view>
#include <vector>

#include <boost/json/fwd.hpp>

#include "ingest/batch_task.h"
#include "ingest/input_source.h"

// The tasks whose rows come from a plan: SQL statements, and compaction.

namespace ogham {

constexpr std::string_view kSqlTaskType = "query_controller";
constexpr std::string_view kCompactionType = "compact";

inline bool is_query_task(std::string_view type) {
  return type == kSqlTaskType || type == kCompactionType;
}

/// Throws as summarise_task does.
TaskSummary summarise_query_task(const boost::json::value& task);

/// What a statement touches, beside the datasources that planning it asks for.
struct StatementReach {
  std::vector<InputSource> sources;  // Of EXTERN.
  bool exports = false;
  bool is_known = true;  // False if it cannot be planned until it runs.
};

/// Plans a SQL task, and throws whatever would make it fail before it reads a row.
StatementReach check_sql_task(const boost::json::value& task, StoredData& stored);

/// Like run_batch_task. The environment has stored data.
void run_query_task(std::string_view task_json, const TaskEnvironment& environment,
                    TaskProgress& progress);

}  // namespace ogham
