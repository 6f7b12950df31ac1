#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "backends/metrics.h"
#include "base/error.h"
#include "roles/overlord/overlord.h"
#include "roles/stored_lookups.h"

// The Overlord's answers to Peons. A reply can be lost, so each must bear repeating.

namespace ogham {
namespace {

Counter published_rows({"ogham_task_rows_total", "Rows that batch tasks have published."});

}  // namespace

TaskActionReply Overlord::perform(const TaskAction& action) {
  if (const auto* call = std::get_if<StreamCall>(&action.request)) {
    if (const auto* wait = std::get_if<AwaitBrokers>(&call->request)) {
      streams_.pause_for_brokers(wait->change);
    }
  }
  return std::visit([&](const auto& request) { return answer(action.task_id, request); },
                    action.request);
}

TaskActionReply Overlord::answer(const std::string& id, const auto& request) {
  TaskActionReply reply;
  as_leader([&] { reply = act(id, request); });
  return reply;
}

TaskActionReply Overlord::answer(const std::string& id, const Heartbeat& heartbeat) {
  ActiveTask task;
  as_leader([&] { task = running(id); });
  if (!task.lane) fail(ErrorKind::kInvalidInput, "Task {} has no supervisor.", id);
  return supervisors_.hear(task, heartbeat);
}

ActiveTask Overlord::running(const std::string& id) {
  std::optional<ActiveTask> task = table_.find(id);
  if (task && task->record.state == TaskState::kRunning) return *std::move(task);
  fail(ErrorKind::kConflict, "Task {} is no longer running.", id);
}

TaskActionReply Overlord::act(const std::string& id, const FetchSpec& /*request*/) {
  const ActiveTask task = running(id);
  TaskBrief brief = {.spec_json = metadata_.task_spec(task.record.group()),
                     .parent = task.record.parent};
  if (task.lane) {
    brief.supervisor_json =
        SupervisorStore(metadata_).spec_json(task.lane->supervisor, task.lane->revision);
  }
  return brief;
}

TaskActionReply Overlord::act(const std::string& /*id*/, const FetchLookup& request) {
  return LookupBrief{stored_lookup_spec(metadata_, request.name)};
}

TaskActionReply Overlord::act(const std::string& id, const ListSegments& request) {
  running(id);
  return SegmentList{metadata_.used_segments(request.datasource)};
}

TaskActionReply Overlord::act(const std::string& id, const ChooseChunk& request) {
  const std::string group = running(id).record.group();
  return choosers_.try_emplace(group, metadata_, running(group)).first->second.choose(request);
}

bool Overlord::has_published(const std::string& id) {
  table_.refresh();  // Waits for an earlier try whose commit is in doubt.
  const TaskState state = metadata_.task(id).state;
  return state == TaskState::kPublished || state == TaskState::kSucceeded;
}

TaskActionReply Overlord::act(const std::string& id, const PublishSegments& request) {
  if (has_published(id)) return Done();
  const TaskRecord before = running(id).record;
  const std::string_view action = action_of(running(id), request);

  std::vector<SegmentRecord> segments = request.segments;
  if (!request.cleared.empty()) {
    add_tombstones(segments, request.cleared, metadata_.used_segments(before.datasource),
                   before.version);
  }
  number_partitions(segments, running(id).lock.mode,
                    std::bind_front(&MetadataStore::next_partition, &metadata_));
  duty_.wake();
  table_.write([&] {
    announce_change(
        metadata_.publish(epoch_, id, segments, request.report_json, request.read_as_of, action)
            .publication);
  });
  for (const SegmentRecord& segment : segments) {
    published_rows.add({{"datasource", before.datasource}}, segment.rows);
  }
  return Done();
}

TaskActionReply Overlord::act(const std::string& id, const StartSubtask& request) {
  const TaskRecord subtask = {.id = request.id,
                              .type = request.type,
                              .datasource = running(id).record.datasource,
                              .parent = id,
                              .created_at = next_creation_time()};
  const boost::json::object payload = {{"type", subtask.type},
                                       {"id", subtask.id},
                                       {"groupId", id},
                                       {"supervisorTaskId", id},
                                       {"dataSource", subtask.datasource}};
  duty_.wake();
  table_.write([&] { metadata_.add_task(epoch_, subtask, boost::json::serialize(payload)); });
  return Done();
}

TaskActionReply Overlord::act(const std::string& id, const CheckSubtasks& request) {
  running(id);
  std::vector<TaskRecord> ended;
  for (const std::string& subtask : request.ids) {
    if (table_.find(subtask)) continue;
    // A deposed Overlord knows nothing of its successor's subtasks.
    if (TaskRecord record = metadata_.task(subtask); record.ended()) {
      ended.push_back(std::move(record));
    }
  }
  return ended;
}

TaskActionReply Overlord::act(const std::string& id, const FinishSubtask& request) {
  duty_.wake();
  table_.write([&] { metadata_.finish_subtask(epoch_, id, request.report_json); });
  return Done();
}

TaskActionReply Overlord::act(const std::string& id, const StreamCall& call) {
  const std::optional<ActiveTask> task = call.owner.empty() ? table_.find(id) : std::nullopt;
  return streams_.answer(call, task && task->record.state == TaskState::kRunning);
}

TaskActionReply Overlord::act(const std::string& id, const GiveUp& request) {
  // Being a write, this also waits for a publication in doubt, and proves that this Overlord leads.
  table_.write([&] { metadata_.save_report(epoch_, id, request.report_json); });
  if (metadata_.task(id).state == TaskState::kRunning) fail_task(id, request.error);
  return metadata_.task(id);
}

}  // namespace ogham
