#pragma once

#include <map>
#include <string>

#include "cli/ingest_plan.h"

namespace ogham {

/// The types of a datasource's columns; none if it is new. Throws kUnavailable unless a server
/// answers at `url`.
std::map<std::string, Type> fetch_column_types(const std::string& datasource,
                                               const std::string& url);

/// Uploads the plan's files, runs its task, and prints what became of the rows, of which about
/// `rows` are expected. Throws if the task fails. Ctrl-C stops the task.
void run_ingest_plan(const IngestPlan& plan, std::uint64_t rows, const std::string& url);

}  // namespace ogham
