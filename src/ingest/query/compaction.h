#pragma once

#include <boost/json/fwd.hpp>

#include "ingest/batch_task.h"

// Druid's task of type compact.

namespace ogham {

TaskSummary summarise_compaction(const boost::json::value& task);

/// Throws kInvalidInput if the task, run on its own output, would lose rows.
void check_repeatable_compaction(const boost::json::value& task);

void run_compaction(const boost::json::value& task, const TaskEnvironment& environment,
                    TaskProgress& progress);

}  // namespace ogham
