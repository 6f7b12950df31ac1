#pragma once

#include <string>

#include "ingest/query/task_engine.h"
#include "sql/change.h"

// DELETE and DROP TABLE.

namespace ogham {

/// Returns the table. Throws kInvalidInput if there is none, and kConflict if a stream would bring
/// one that is dropped straight back.
const StoredTable& check_removal(const Change& change, StoredData& stored);

/// Waits until streams have published the rows that queries see now.
void await_streams(const std::string& datasource, const TaskEnvironment& environment);

/// Writes anew, without them, the chunks that have any of the rows that `count` counts. Those rows
/// are reported as thrown away.
void delete_rows(Plan count, TaskEngine& engine, const TaskEnvironment& environment,
                 TaskProgress& progress);

}  // namespace ogham
