#pragma once

#include <string_view>

#include <boost/json/fwd.hpp>

#include "ingest/batch_task.h"

// The tasks whose rows come from a plan: SQL statements, and compaction.

namespace ogham {

constexpr std::string_view kSqlTaskType = "query_controller";
constexpr std::string_view kCompactionType = "compact";

inline bool is_query_task(std::string_view type) {
  return type == kSqlTaskType || type == kCompactionType;
}

/// Throws as summarise_task does.
TaskSummary summarise_query_task(const boost::json::value& task);

/// Plans a SQL task, and throws whatever would make it fail before it reads a row.
void check_sql_task(const boost::json::value& task, StoredData& stored);

/// Like run_batch_task. The environment has stored data.
void run_query_task(std::string_view task_json, const TaskEnvironment& environment,
                    TaskProgress& progress);

}  // namespace ogham
