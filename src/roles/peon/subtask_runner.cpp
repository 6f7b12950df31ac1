#include "roles/peon/subtask_runner.h"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "roles/task_status.h"

namespace ogham {
namespace {

constexpr Millis kShortestPause = 10;
constexpr Millis kLongestPause = 500;

/// Druid's name for the subtask that does the nearest thing.
std::string_view type_of(const Step& step, const PartitionsSpec& partitions) {
  using Kind = PartitionsSpec::Kind;
  if (partitions.kind == Kind::kDynamic) return "single_phase_sub_task";
  if (std::holds_alternative<MergeStep>(step)) return "partial_index_generic_merge";
  const bool cuts = std::holds_alternative<CutStep>(step) || partitions.buckets;
  if (partitions.kind == Kind::kHashed) {
    return cuts ? "partial_index_generate" : "partial_dimension_cardinality";
  }
  return cuts ? "partial_range_index_generate" : "partial_dimension_distribution";
}

}  // namespace

SubtaskRunner::SubtaskRunner(const TaskContext& context, const TaskSpec& task, TaskOutput& output)
    : context_(context), task_(task), output_(output), shuffle_(context, context.place.task_id) {}

std::vector<StepResult> SubtaskRunner::run(const std::vector<Step>& steps) {
  std::vector<StepResult> results(steps.size());
  std::deque<Attempt> waiting;
  for (std::size_t step = 0; step < steps.size(); ++step) waiting.push_back({.step = step});
  std::map<std::string, Attempt> running;
  while (!waiting.empty() || !running.empty()) {
    for (; !waiting.empty() && running.size() < task_.subtasks.concurrent_max;
         waiting.pop_front()) {
      running.emplace(start(steps[waiting.front().step]), waiting.front());
    }
    for (const TaskRecord& subtask : await_any({std::from_range, running | std::views::keys})) {
      const Attempt attempt = running.extract(subtask.id).mapped();
      if (subtask.state == TaskState::kSucceeded) {
        results[attempt.step] = accept(subtask, attempt.step);
      } else {
        excuse(subtask, attempt);
        waiting.push_front({.step = attempt.step, .failures = attempt.failures + 1});
      }
    }
  }
  earlier_steps_ += steps.size();
  return results;
}

std::string SubtaskRunner::start(const Step& step) {
  const std::string type(type_of(step, task_.partitions));
  std::string id = new_task_id(type, task_.summary.datasource);
  shuffle_.put_step(id, step);
  context_.ask_overlord(StartSubtask{.id = id, .type = type});
  context_.log(fmt::format("Submitted subtask {}.", id));
  return id;
}

std::vector<TaskRecord> SubtaskRunner::await_any(const std::vector<std::string>& ids) {
  for (const Stopwatch waiting;;) {
    auto ended = std::get<std::vector<TaskRecord>>(context_.ask_overlord(CheckSubtasks{ids}));
    if (!ended.empty()) return ended;
    context_.patience.pause(std::clamp(waiting.millis() / 20, kShortestPause, kLongestPause));
  }
}

StepResult SubtaskRunner::accept(const TaskRecord& subtask, std::size_t step) {
  SubtaskOutcome outcome = shuffle_.outcome_of(subtask.id);
  context_.log(fmt::format("Subtask {} succeeded on {}.", subtask.id, subtask.worker));
  output_.adopt(earlier_steps_ + step, std::move(outcome.segments));
  context_.progress.add(outcome.totals);
  context_.progress.check_bad_rows(task_.bad_rows_max);
  return std::move(outcome.result);
}

void SubtaskRunner::excuse(const TaskRecord& subtask, const Attempt& attempt) {
  context_.log(
      fmt::format("Subtask {} failed on {}: {}", subtask.id, subtask.worker, subtask.error));
  if (const std::optional<TaskTotals> totals = shuffle_.refusal_of(subtask.id)) {
    context_.progress.add(*totals);
    fail(ErrorKind::kInvalidInput, "{}", subtask.error);
  }
  if (attempt.failures < task_.subtasks.retries_max) return;
  fail(ErrorKind::kIo, "Subtask {} failed, after the {} retries that maxRetry allows. {}",
       subtask.id, attempt.failures, subtask.error);
}

}  // namespace ogham
