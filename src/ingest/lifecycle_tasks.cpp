#include "ingest/lifecycle_tasks.h"

#include <optional>
#include <utility>

#include "base/time_text.h"
#include "ingest/task_spec.h"

namespace ogham {

TaskSummary summarise_lifecycle_task(const JsonField& task) {
  TaskSummary summary = summarise_basics(task, task["dataSource"].text());
  check_datasource_name(summary.datasource);
  if (summary.type == kKillTaskType) {
    parse_kill_task(task);
    summary.intervals = {Interval()};  // It needs no lock: it kills in one transaction.
  } else {
    parse_undo_task(task);
  }
  return summary;
}

SegmentChoice parse_segment_choice(std::string datasource, const JsonField& given) {
  SegmentChoice choice = {.datasource = std::move(datasource),
                          .within = given["interval"].parsed(
                              [](const std::string& text) { return parse_interval(text); })};
  if (given["versions"].is_null()) return choice;
  choice.versions.emplace();
  for (const JsonField& version : given["versions"].items()) {
    choice.versions->insert(version.time());
  }
  return choice;
}

KillOrder parse_kill_task(const JsonField& task) {
  task.refuse({"markAsUnused"});
  KillOrder order = {.segments = parse_segment_choice(task["dataSource"].text(), task)};
  if (const JsonField limit = task["limit"]; !limit.is_null()) order.limit = limit.integer(1);
  if (const JsonField cutoff = task["maxUsedStatusLastUpdatedTime"]; !cutoff.is_null()) {
    order.unused_by = cutoff.time();
  }
  return order;
}

ChangeId parse_undo_task(const JsonField& task) {
  return task["change"].integer_or(0, 1);
}

}  // namespace ogham
