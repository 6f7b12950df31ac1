#include "roles/peon/peon.h"

#include <utility>

#include <fmt/format.h>

#include "ingest/lifecycle_tasks.h"
#include "ingest/query/query_task.h"
#include "ingest/step_worker.h"
#include "net/error_reply.h"
#include "roles/peon/kafka/kafka_task.h"
#include "roles/peon/kill_task.h"
#include "roles/peon/stored_segments.h"
#include "roles/peon/subtask_runner.h"
#include "roles/stored_lookups.h"
#include "roles/task_log.h"
#include "roles/uploads.h"

namespace ogham {
namespace {

/// Whether the same step would fail anywhere.
bool is_fault_of_input(ErrorKind kind) {
  return kind == ErrorKind::kInvalidInput || kind == ErrorKind::kUnsupported ||
         kind == ErrorKind::kResourceLimit;
}

void log_totals(const TaskTotals& totals, const Patience::Log& log) {
  for (const RowProblem& problem : totals.problems) log("Bad row: " + problem.describe());
  const RowCounts& counts = totals.counts;
  log(fmt::format("Rows: {} processed, {} processed with an error, {} thrown away, {} unparseable.",
                  counts.processed, counts.processed_with_error, counts.thrown_away,
                  counts.unparseable));
}

}  // namespace

Peon::Peon(PeonResources resources, TaskPlace place)
    : resources_(std::move(resources)),
      place_(std::move(place)),
      log_(std::bind_front(append_to_log, place_.log_path)),
      patience_(cancellation_, log_),
      storage_(with_patience(resources_.storage, patience_)),
      context_{.place = place_,
               .ask_overlord = std::bind_front(&Peon::ask_overlord, this),
               .storage = *storage_,
               .patience = patience_,
               .progress = progress_,
               .log = log_},
      output_(context_) {}

std::string Peon::run() {
  try {
    work();
    return "";
  } catch (const std::exception& exception) {
    // A task that the Overlord stops has failed already, with words of its own.
    const Error error = as_error(exception);
    std::string why(error.kind() == ErrorKind::kCancelled ? kTaskInterrupted : error.what());
    if (!may_have_finished_) log_totals(progress_.totals(), log_);
    give_up(why);
    return why;
  }
}

TaskActionReply Peon::ask_overlord(TaskAction::Request request) {
  const TaskAction action = {.task_id = place_.task_id, .request = std::move(request)};
  TaskActionReply reply;
  patience_.insist([&] { reply = resources_.call_overlord(action); });
  return reply;
}

void Peon::work() {
  const auto brief = std::get<TaskBrief>(ask_overlord(FetchSpec()));
  if (!brief.supervisor_json.empty()) {
    do_kafka_task(brief);
    return;
  }
  const std::string& parent = brief.parent;
  const TaskSummary summary = summarise_task(brief.spec_json);
  if (summary.type == kUndoTaskType) {
    ask_overlord(PublishUndo{report_json()});
    return;
  }
  if (summary.type == kKillTaskType) {
    run_kill_task(context_);
    ask_overlord(PublishSegments{.report_json = report_json()});
    return;
  }
  Uploads uploads(*storage_, place_.scratch_folder);
  const FetchedLookups lookups(
      [this](const TaskAction& action) { return ask_overlord(action.request); });
  const auto look_up = std::bind_front(apply_lookup, std::cref(lookups));
  StoredSegments stored(context_, lookups);
  const TaskEnvironment environment = {.pool = resources_.pool,
                                       .memory = resources_.memory,
                                       .cancellation = cancellation_,
                                       .scratch_folder = place_.scratch_folder,
                                       .access = resources_.access,
                                       .open_upload = std::bind_front(&Uploads::open, &uploads),
                                       .log = log_,
                                       .allocator = output_,
                                       .publisher = output_,
                                       .stored = &stored};
  log_(fmt::format(
      "{} datasource {}, {}.", summary.append ? "Appending to" : "Writing", summary.datasource,
      parent.empty() ? fmt::format("at priority {}", summary.priority) : "for task " + parent));
  if (!parent.empty()) {
    shuffle_.emplace(context_, parent);
    do_subtask(parse_task(brief.spec_json, look_up), environment);
    return;
  }
  if (summary.drops_existing) {
    for (const Interval interval : summary.intervals) stored.clear(interval);
  }
  if (is_query_task(summary.type)) {
    run_query_task(brief.spec_json, environment, progress_);
  } else {
    do_task(parse_task(brief.spec_json, look_up), environment);
  }
  publish({.segments = output_.finish(),
           .report_json = report_json(),
           .cleared = stored.cleared(),
           .read_as_of = stored.read_as_of(summary.datasource)});
}

void Peon::do_task(const TaskSpec& task, const TaskEnvironment& environment) {
  if (task.summary.supervises) {
    SubtaskRunner subtasks(context_, task, output_);
    supervise_batch_task(task, environment, subtasks);
  } else {
    run_batch_task(task, environment, progress_);
  }
}

void Peon::publish(PublishSegments request) {
  const std::size_t count = request.segments.size();
  cancellation_.check();
  log_totals(progress_.totals(), log_);
  may_have_finished_ = true;
  ask_overlord(std::move(request));
  log_(fmt::format("Published {} segment(s).", count));
}

void Peon::do_subtask(const TaskSpec& task, const TaskEnvironment& environment) {
  const std::string& id = place_.task_id;
  const Step step = shuffle_->step_of(id);
  StepResult result;
  try {
    result = std::move(StepWorker(task, environment, *shuffle_, progress_).run({step}).front());
  } catch (const Error& error) {
    const TaskTotals totals = progress_.totals();
    if (is_fault_of_input(error.kind())) {
      shuffle_->put_refusal(id, {.counts = totals.counts, .problems = totals.problems});
    }
    throw;
  }
  cancellation_.check();
  shuffle_->put_outcome({.subtask = id,
                         .result = std::move(result),
                         .segments = output_.finish(),
                         .totals = progress_.totals()});
  log_totals(progress_.totals(), log_);
  may_have_finished_ = true;
  ask_overlord(FinishSubtask{report_json()});
  log_("Handed the outcome to the supervising task.");
}

void Peon::do_kafka_task(const TaskBrief& brief) {
  run_kafka_task(brief, context_, resources_, cancellation_);
  log_totals(progress_.totals(), log_);
  may_have_finished_ = true;
  ask_overlord(FinishSubtask{report_json()});
}

void Peon::give_up(const std::string& error) {
  bool files_are_garbage = !may_have_finished_;
  try {
    const auto record =
        std::get<TaskRecord>(ask_overlord(GiveUp{.error = error, .report_json = report_json()}));
    const bool failed = record.state == TaskState::kFailed;
    log_(failed ? "Failed: " + record.error : "The Overlord has accepted the work after all.");
    files_are_garbage = failed && record.publication == 0;
  } catch (const std::exception&) {
    log_("Failed: " + error);  // The MiddleManager tells the Overlord.
  }
  if (!files_are_garbage) return;
  try {
    output_.discard();
    if (shuffle_) shuffle_->discard();
  } catch (const std::exception& failure) {
    log_(fmt::format("Some files are left in deep storage: {}", failure.what()));
  }
}

}  // namespace ogham
