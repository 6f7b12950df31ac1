#include "roles/overlord/supervisor/supervisor.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "backends/log.h"
#include "base/error.h"
#include "roles/task_status.h"

namespace ogham {
namespace {

constexpr std::size_t kErrorsKept = 10;
constexpr std::uint32_t kFailuresUntilUnhealthy = 3;
constexpr Millis kFirstBackOff = 250;
constexpr Millis kLongestBackOff = 30 * kMillisPerSecond;
constexpr Millis kRecoveryMillis = kMillisPerMinute;  // Without a failure.
constexpr Millis kSlotWaitMillis = 5 * kMillisPerSecond;
constexpr Millis kTroubleMillis = 30 * kMillisPerSecond;  // It may be waiting for its predecessor.
constexpr Millis kSilenceMax = kMillisPerMinute;
constexpr Millis kSilenceMaxWhileOthersWait = 10 * kMillisPerSecond;

constexpr std::string_view kUnhealthy = "UNHEALTHY_SUPERVISOR";
constexpr std::string_view kUnhealthyTasks = "UNHEALTHY_TASKS";

std::optional<std::string> hindrance_of(const LaneTask& replica) {
  if (!replica.is_running() && current_time() >= replica.task.created_at + kSlotWaitMillis) {
    return "No MiddleManager has a free slot for a streaming task. Add one, raise "
           "middle_manager.stream_slots, or lower taskCount or replicas.";
  }
  if (!replica.last.trouble.empty() && replica.since_untroubled.millis() > kTroubleMillis) {
    return fmt::format("Task {} keeps its rows and waits: {}", replica.task.id,
                       replica.last.trouble);
  }
  return std::nullopt;
}

}  // namespace

Supervisor::Supervisor(SupervisorContext& context, SupervisorRevision revision,
                       std::span<const ActiveTask> tasks)
    : context_(context), stream_(supervisor_stream(revision.id)) {
  revise(std::move(revision));
  for (const ActiveTask& task : tasks) {
    enlist(task).may_be_reading = task.record.state == TaskState::kRunning;
  }
}

Supervisor::~Supervisor() {
  retire_surveyor();
}

void Supervisor::revise(SupervisorRevision revision) {
  if (revision.number == revision_.number) return;
  revision_ = std::move(revision);
  retire_surveyor();
  findings_ = {};
  spec_.reset();
  spec_error_.clear();
  setbacks_.clear();
  halt_.clear();
  doubt_ = {};
  draining_ = false;
  first_trusted_survey_ = 0;
  if (!revision_.spec_json) return;
  try {
    spec_ = parse_supervisor_spec(*revision_.spec_json);
  } catch (const Error& error) {
    spec_error_ = fmt::format("Its spec must be submitted again: {}", error.what());
    return;
  }
  surveyor_ = std::make_unique<Surveyor>(*spec_, context_.access, context_.wake);
}

void Supervisor::retire_surveyor() {
  if (!surveyor_) return;
  surveyor_->stop();
  context_.old_surveyors.push_back(std::move(surveyor_));
}

void Supervisor::run_round(std::span<const ActiveTask> tasks) {
  follow_tasks(tasks);
  load_sequences();
  // While the Overlord was stalled or without its database, no task could be heard.
  const bool was_deaf = std::exchange(since_round_, {}).millis() > kSilenceMaxWhileOthersWait / 2;
  for (Lane& lane : lanes_ | std::views::values) {
    for (LaneTask& replica : lane.replicas | std::views::values) {
      if (was_deaf) replica.silence = {};
    }
  }
  if (surveyor_) findings_ = surveyor_->findings();
  std::shared_ptr<const TopicSurvey> survey = findings_.survey;
  if (survey && survey->number < first_trusted_survey_) survey.reset();
  const TaskGroups groups = survey ? plan_groups(*survey, *spec_) : TaskGroups();
  // Tending reads the sequences again, which can add a lane but removes none.
  for (Lane& lane : lanes_ | std::views::values) tend(lane, survey.get(), groups);
  abandon_orphans();
  if (survey && !spec_->suspended) begin_lanes(*survey, groups);

  std::erase_if(setbacks_,
                [](const auto& entry) { return entry.second.since.millis() > kRecoveryMillis; });
  const std::string message = problem().value_or(SupervisorProblem()).message;
  if (std::exchange(last_problem_, message) != message && !message.empty()) note_error(message);
}

LaneTask& Supervisor::enlist(const ActiveTask& task) {
  Lane& lane = lanes_[task.lane->name];
  lane.spec = *task.lane;
  LaneTask& replica = lane.replicas[task.record.id];
  if (!replica.is_running()) replica.silence = {};
  replica.task = task.record;
  return replica;
}

void Supervisor::follow_tasks(std::span<const ActiveTask> tasks) {
  for (const ActiveTask& task : tasks) enlist(task);
  for (Lane& lane : lanes_ | std::views::values) {
    std::erase_if(lane.replicas, [&](const auto& entry) {
      const auto is_it = [&](const ActiveTask& task) { return task.record.id == entry.first; };
      if (std::ranges::any_of(tasks, is_it)) return false;
      note_end(lane, entry.first);
      return true;
    });
  }
}

void Supervisor::note_end(const Lane& lane, const std::string& task_id) {
  stale_ = true;
  const TaskRecord task = context_.metadata.task(task_id);
  if (task.state != TaskState::kFailed) return;
  note_error(fmt::format("Task {} failed: {}", task_id, task.error));
  if (lane.spec.revision != revision_.number) return;
  Setbacks& setbacks = setbacks_[lane.spec.group];
  setbacks = {.count = setbacks.count + 1, .last_error = task.error};
  if (surveyor_) surveyor_->refresh();  // Kafka may know why.
}

void Supervisor::dismiss(Lane& lane, const std::function<bool(const LaneTask&)>& is_due,
                         std::string_view why) {
  std::erase_if(lane.replicas, [&](const auto& entry) {
    if (!is_due(entry.second)) return false;
    stale_ = true;
    context_.office.fail_task(entry.first, why);
    return true;
  });
}

void Supervisor::load_sequences() {
  if (in_doubt_) context_.metadata.settle(context_.epoch);
  in_doubt_ = false;
  if (!stale_) return;
  std::vector<SequenceRecord> all = StreamStore(context_.metadata).unpublished_sequences(stream_);
  for (Lane& lane : lanes_ | std::views::values) lane.sequences.clear();
  for (SequenceRecord& sequence : all) {
    Lane& lane = lanes_[sequence.lane];
    lane.sequences.push_back(std::move(sequence));
  }
  stale_ = false;
}

void Supervisor::write(const std::function<void(StreamStore&)>& change) {
  StreamStore store(context_.metadata);
  stale_ = true;
  in_doubt_ = true;
  change(store);
  in_doubt_ = false;
  load_sequences();
  context_.office.announce_change(store.latest_change());
}

// The rows were only in the memory of the lane's tasks. Those of later lanes go with them.
void Supervisor::abandon_orphans() {
  load_sequences();
  for (Lane& lane : lanes_ | std::views::values) {
    if (!lane.replicas.empty() || lane.sequences.empty()) continue;
    const SequenceId first = lane.sequences.front().id;
    write([&](StreamStore& store) { store.abandon_sequence(context_.epoch, first); });
  }
  std::erase_if(lanes_, [](const auto& entry) { return entry.second.replicas.empty(); });
}

void Supervisor::tend(Lane& lane, const TopicSurvey* survey, const TaskGroups& groups) {
  const bool others_wait = std::ranges::any_of(lane.replicas | std::views::values,
                                               std::bind_front(&Lane::has_proposed, &lane));
  const Millis silence_max = others_wait ? kSilenceMaxWhileOthersWait : kSilenceMax;
  dismiss(
      lane,
      [&](const LaneTask& replica) {
        return replica.is_running() && replica.silence.millis() > silence_max;
      },
      "The task stopped answering its supervisor. What it had not published is read again.");

  if (const SequenceRecord* open = lane.open()) {
    const auto group = groups.find(lane.spec.group);
    lane.ending |= !spec_ || lane.spec.revision != revision_.number || draining_ ||
                   current_time() >= lane.spec.made_at + spec_->task_duration ||
                   (survey != nullptr &&
                    (group == groups.end() || !are_current(open->start, group->second, *survey)));
    lane.closing |= lane.ending;
    try_to_close(lane);
  }
  if (lane.open() == nullptr || lane.ending) {
    dismiss(
        lane, [](const LaneTask& replica) { return !replica.is_running(); },
        "The task was no longer needed, and had not started.");
  } else if (!lane.replicas.empty() && !is_backing_off(lane.spec.group)) {
    add_replicas(lane);
  }
}

void Supervisor::try_to_close(Lane& lane) {
  const std::optional<Positions> end = lane.agreed_end();
  if (!end) return;
  const SequenceRecord open = *lane.open();
  const auto has_halted = [](const LaneTask& replica) { return replica.last.halted; };
  if (std::ranges::any_of(lane.replicas | std::views::values, has_halted)) {
    lane.ending = true;
  } else if (*end != open.start) {
    setbacks_.erase(lane.spec.group);
  }
  lane.ending |= !spec_ || current_time() >= lane.spec.made_at + spec_->task_duration;
  context_.wake();
  write([&](StreamStore& store) {
    store.close_sequence(context_.epoch, open.id, *end);
    if (lane.ending) return;
    store.begin_sequence(
        context_.epoch,
        {.stream = stream_, .lane = open.lane, .number = open.number + 1, .start = *end});
  });
  lane.closing = false;
}

// A replica that comes later reads the lane's unpublished sequences from their start.
void Supervisor::add_replicas(Lane& lane) {
  while (lane.replicas.size() < spec_->replicas) {
    const std::string& datasource = spec_->schema.datasource;
    const TaskRecord task = {.id = new_task_id(kKafkaTaskType, datasource),
                             .type = std::string(kKafkaTaskType),
                             .datasource = datasource,
                             .created_at = current_time()};
    context_.office.add_task(task, kafka_task_json(task.id, lane.spec, *revision_.spec_json));
    lane.replicas[task.id].task = task;
  }
}

bool Supervisor::is_backing_off(std::uint32_t group) const {
  const auto found = setbacks_.find(group);
  if (found == setbacks_.end() || found->second.count < 2) return false;
  const Millis wait = kFirstBackOff << std::min(found->second.count - 2, 10U);
  return found->second.since.millis() < std::min(wait, kLongestBackOff);
}

LaneOrders Supervisor::hear(const ActiveTask& task, const Heartbeat& heartbeat) {
  LaneTask& replica = enlist(task);
  replica.may_be_reading = true;
  replica.silence = {};
  if (heartbeat.trouble.empty()) replica.since_untroubled = {};
  replica.last = heartbeat;
  replica.rates.update(heartbeat.counts);

  Lane& lane = lanes_.at(task.lane->name);
  stale_ |= heartbeat.joins;
  load_sequences();
  if (lane.has_proposed(replica)) {
    lane.closing = true;
    try_to_close(lane);
  }

  LaneOrders orders = {.pause = lane.closing};
  if (heartbeat.joins) {
    orders.sequences = lane.sequences;
    orders.front = lane.front();
  } else if (heartbeat.open != 0 && (!lane.open() || lane.open()->id != heartbeat.open)) {
    // A replica that is ahead may have published it. It cannot be so with the next, which is not
    // closed without this one's word.
    orders.sequences = {StreamStore(context_.metadata).sequence(heartbeat.open)};
    if (orders.sequences.front().state == SequenceState::kAbandoned) {
      fail(ErrorKind::kConflict,
           "Rows that came before this task's were lost with another task, so all are read again.");
    }
    if (lane.open() != nullptr) orders.sequences.push_back(*lane.open());
  }
  return orders;
}

void Supervisor::hand_off(std::span<const std::int64_t> groups) {
  for (Lane& lane : lanes_ | std::views::values) {
    lane.ending |= std::ranges::contains(groups, lane.spec.group);
  }
}

bool Supervisor::has_finished() const {
  return !revision_.spec_json && lanes_.empty() && !stale_;
}

std::optional<SupervisorProblem> Supervisor::problem() const {
  const auto unhealthy = [](std::string_view state, std::string message) {
    return SupervisorProblem{
        .state = state, .detailed_state = state, .message = std::move(message)};
  };
  if (!spec_error_.empty()) return unhealthy(kUnhealthy, spec_error_);
  if (!spec_ || spec_->suspended) return std::nullopt;
  const auto& [survey, error] = findings_;
  if (!error.empty()) {
    return SupervisorProblem{
        .state = kUnhealthy,
        .detailed_state = survey ? "LOST_CONTACT_WITH_STREAM" : "UNABLE_TO_CONNECT_TO_STREAM",
        .message = error};
  }
  if (survey && survey->partitions.empty()) {
    return unhealthy(kUnhealthy,
                     fmt::format("Kafka has no topic {} {}. Create it, or correct the spec.",
                                 spec_->is_pattern ? "that matches" : "named", spec_->source));
  }
  if (!halt_.empty()) return unhealthy(kUnhealthy, halt_);
  for (const auto& [group, setbacks] : setbacks_) {
    if (setbacks.count < kFailuresUntilUnhealthy) continue;
    return unhealthy(kUnhealthyTasks,
                     fmt::format("The tasks of group {} keep failing. Their logs say more. {}",
                                 group, setbacks.last_error));
  }
  for (const Lane& lane : lanes_ | std::views::values) {
    for (const LaneTask& replica : lane.replicas | std::views::values) {
      if (auto hindrance = hindrance_of(replica)) return unhealthy(kUnhealthyTasks, *hindrance);
    }
  }
  return std::nullopt;
}

void Supervisor::note_error(std::string message) {
  log_warning("Supervisor {}: {}", revision_.id, message);
  if (recent_errors_.size() == kErrorsKept) recent_errors_.pop_front();
  recent_errors_.push_back({.time = current_time(), .message = std::move(message)});
}

}  // namespace ogham
