#include "ingest/batch_task.h"

#include <utility>

#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/file.h"
#include "formats/json_field.h"
#include "ingest/lifecycle_tasks.h"
#include "ingest/query/druid_source.h"
#include "ingest/query/query_task.h"
#include "ingest/step_plans.h"
#include "ingest/step_worker.h"
#include "ingest/task_spec.h"

namespace ogham {
namespace {

/// For a task that does all of its steps itself, and so each of them once.
class LocalShelf final : public Shelf {
 public:
  explicit LocalShelf(std::string folder) : folder_(std::move(folder)) {}

  std::string put(const std::string& path) override {
    std::string name = fmt::format("{}/{}.shelved", folder_, files_++);
    take(path, name);
    return name;
  }

  void take(const std::string& name, const std::string& path) override { rename_file(name, path); }

 private:
  std::string folder_;
  std::size_t files_ = 0;
};

void run_phases(const TaskSpec& task, const std::vector<Step>& reads, std::uint32_t steps_max,
                StepRunner& runner) {
  std::vector<StepResult> results = runner.run(reads);
  if (task.partitions.kind == PartitionsSpec::Kind::kDynamic) return;
  const ShufflePlan plan(task.partitions, std::move(results), steps_max);
  runner.run(plan.merges(runner.run(plan.cuts())));
}

}  // namespace

TaskSummary summarise_task(std::string_view task_json) {
  const boost::json::value task = parse_json(task_json, "The task");
  const JsonField given(&task, "");
  if (is_query_task(given["type"].text())) return summarise_query_task(task);
  if (is_lifecycle_task(given["type"].text())) return summarise_lifecycle_task(given);
  return parse_task(given, any_lookup).summary;
}

void run_batch_task(const TaskSpec& task, const TaskEnvironment& environment,
                    TaskProgress& progress) {
  if (const auto* table = std::get_if<DruidSource>(&task.source)) {
    check_metric_inputs(*table, task.schema.rows.metrics, *environment.stored);
  }
  LocalShelf shelf(environment.scratch_folder);
  StepWorker worker(task, environment, shelf, progress);
  run_phases(task, {ReadStep{list_items(task.source, environment)}}, 1, worker);
}

void write_rows(BatchStream& rows, const TaskSpec& task, const TaskEnvironment& environment,
                TaskProgress& progress) {
  LocalShelf shelf(environment.scratch_folder);
  StepWorker worker(task, environment, shelf, progress, &rows);
  run_phases(task, {ReadStep()}, 1, worker);
}

void supervise_batch_task(const TaskSpec& task, const TaskEnvironment& environment,
                          StepRunner& subtasks) {
  run_phases(task, plan_reads(list_items(task.source, environment), task.subtasks),
             task.subtasks.concurrent_max, subtasks);
}

}  // namespace ogham
