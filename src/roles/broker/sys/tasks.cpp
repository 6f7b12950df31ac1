#include "roles/broker/sys/table.h"
#include "roles/task_status.h"

namespace ogham {
namespace {

struct TaskRow {
  TaskRecord task;
  TaskStatus status;
};

std::generator<TaskRow> task_rows(const ClusterFacts& facts) {
  for (TaskRecord& task : facts.metadata.all_tasks()) {
    if (!facts.caller.may_read(task.datasource)) continue;
    TaskStatus status = status_of(task);
    co_yield {.task = std::move(task), .status = std::move(status)};
  }
}

}  // namespace

SystemTable tasks_table() {
  using Row = TaskRow;
  const auto created_time = [](const Row& row) -> Value { return row.status.created_time; };
  return SystemTableOf<Row>::make(
      "tasks", task_rows,
      {
          {"task_id", kStringType, [](const Row& row) -> Value { return row.task.id; }},
          {"group_id", kStringType, [](const Row& row) -> Value { return row.status.group_id; }},
          {"type", kStringType, [](const Row& row) -> Value { return row.task.type; }},
          {"datasource", kStringType, [](const Row& row) -> Value { return row.task.datasource; }},
          {"created_time", kStringType, created_time},
          {"queue_insertion_time", kStringType, created_time},
          {"status", kStringType,
           [](const Row& row) -> Value { return std::string(row.status.status); }},
          {"runner_status", kStringType,
           [](const Row& row) -> Value { return std::string(row.status.runner_status); }},
          {"duration", kLongType, [](const Row& row) { return cell_or_null(row.status.duration); }},
          {"location", kStringType,
           [](const Row& row) { return cell_or_null(row.status.location); }},
          {"host", kStringType, [](const Row& row) { return cell_or_null(row.status.host); }},
          {"plaintext_port", kLongType, [](const Row& row) { return long_cell(row.status.port); }},
          {"tls_port", kLongType, [](const Row& /*row*/) { return long_cell(-1); }},
          {"error_msg", kStringType, [](const Row& row) { return cell_or_null(row.status.error); }},
      });
}

}  // namespace ogham
