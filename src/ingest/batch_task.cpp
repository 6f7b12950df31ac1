#include "ingest/batch_task.h"

#include <utility>

#include "base/error.h"
#include "ingest/row_source.h"
#include "ingest/segment_sink.h"
#include "ingest/task_memory.h"
#include "ingest/task_spec.h"

namespace ogham {
namespace {

void report(SourceRows& rows, std::uint64_t bad_rows_max, TaskProgress& progress) {
  progress.add_counts(rows.counts);
  for (const RowProblem& problem : rows.problems) progress.add_problem(problem);
  const RowCounts total = progress.counts();
  if (total.unparseable + total.processed_with_error <= bad_rows_max) return;
  fail(ErrorKind::kInvalidInput,
       "There are more bad rows than the {} that maxParseExceptions allows. {}.", bad_rows_max,
       rows.problems.empty() ? "The task's report lists them" : rows.problems[0].describe());
}

}  // namespace

TaskSummary summarise_task(std::string_view task_json) {
  return parse_task(task_json).summary;
}

void run_batch_task(std::string_view task_json, const TaskEnvironment& environment,
                    TaskProgress& progress) {
  const TaskSpec task = parse_task(task_json);
  TaskMemory memory(environment.memory);
  RowSource source(list_files(task.source, environment), task.format, task.schema.rows);
  SegmentSink sink(task.schema.sink, environment, memory, progress);

  while (std::optional<SourceRows> rows = source.next(environment.pool, memory.in_flight_bytes())) {
    environment.cancellation.check();
    report(*rows, task.bad_rows_max, progress);
    for (std::string& name : rows->discovered)
      sink.add_column({.field = {.name = std::move(name), .type = kStringType}});
    sink.add(std::move(rows->batches));
  }
  sink.finish();
  TaskMemory::trim();
}

}  // namespace ogham
