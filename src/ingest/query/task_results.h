#pragma once

#include "base/time_zone.h"
#include "ingest/query/task_engine.h"

namespace ogham {

/// Runs a query that writes nothing, and puts its rows in the task's report. Throws kResourceLimit
/// if they are too many for that.
void report_rows(Plan query, const TimeZone& zone, TaskEngine& engine, TaskProgress& progress);

}  // namespace ogham
