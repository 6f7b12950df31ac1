#pragma once

#include <vector>

#include "formats/json_field.h"
#include "ingest/query/task_engine.h"
#include "ingest/task_spec.h"
#include "sql/change.h"

// INSERT and REPLACE.

namespace ogham {

struct Insertion {
  Plan rows;  // With the columns of the task's sink.
  TaskSpec task;
  std::vector<Interval> allowed;  // Where the rows must lie. Ascending and apart.
};

/// Throws kInvalidInput if the query's outputs cannot be a datasource's columns.
Insertion plan_insertion(const Change& change, ChangePlan plan, const JsonField& context);

void insert_rows(Insertion insertion, TaskEngine& engine, const TaskEnvironment& environment,
                 TaskProgress& progress);

}  // namespace ogham
