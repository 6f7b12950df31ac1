#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/metadata_store.h"
#include "base/stopwatch.h"
#include "protocol/transport.h"
#include "roles/duty.h"
#include "roles/overlord/allocation.h"
#include "roles/overlord/janitor.h"
#include "roles/overlord/losses.h"
#include "roles/overlord/stream_desk.h"
#include "roles/overlord/supervisor/supervisors.h"
#include "roles/overlord/task_table.h"
#include "roles/overlord/upkeep.h"

namespace ogham {

class Compactor;
struct SegmentChoice;

struct OverlordOptions {
  /// How long a worker may be missing from coordination before its tasks fail.
  Millis worker_grace = 0;
  // The folders and the variables that a spec may name.
  std::vector<std::string> read_roots;
  std::vector<std::string> allowed_environment;
  std::optional<Upkeep> upkeep;  // Without it, it does nothing unasked.
};

/// For one term: accepts tasks, starts each when its lock and a slot are free, publishes its
/// segments, and ends it once every Broker shows its rows. It takes over whatever tasks the
/// metadata store holds, running ones too. It never waits for a worker or for deep storage.
/// Thread-safe. Once deposed it changes nothing, and throws kUnavailable instead.
class Overlord final : public OverlordService {
 public:
  Overlord(const Epoch& epoch, MetadataStore& metadata, Notices notices, Janitor& janitor,
           const OverlordOptions& options);
  ~Overlord() override;

  /// Checks and stores Druid's JSON for a task, and returns the task's id.
  std::string submit(std::string_view spec_json);

  /// Fails the task and its subtasks, unless it has ended or its rows can already be queried.
  /// Throws kNotFound if there is no such task.
  void shut_down(const std::string& id);

  /// Marks segments used or unused, and returns how many changed, once Brokers know. Throws
  /// kConflict if a user's task is writing their chunks.
  std::size_t mark(const SegmentChoice& choice, bool used);

  /// In order of submission.
  std::vector<ActiveTask> active_tasks();

  TaskActionReply perform(const TaskAction& action) override;

  /// Runs `body` with the mutex. What it refuses is final only if this Overlord still leads.
  void as_leader(const std::function<void()>& body);
  /// Most of its methods must be called through as_leader().
  StreamDesk& streams() { return streams_; }
  /// Its methods must not be.
  Supervisors& supervisors() { return supervisors_; }
  Compactor& compactor() { return *compactor_; }

 private:
  void run_round();
  TaskOffice task_office();
  TaskActionReply answer(const std::string& id, const auto& request);
  TaskActionReply answer(const std::string& id, const Heartbeat& heartbeat);

  // These need the mutex.
  void end_lost_tasks(const std::vector<WorkerNotice>& workers);
  void end_published_tasks();
  void revoke_locks();
  void start_tasks(const std::vector<WorkerNotice>& workers);
  void post_queues(const std::vector<WorkerNotice>& workers);
  void fail_task(const std::string& id, std::string_view why);
  void ask_for_clean_up();
  void tidy_up_after(const ActiveTask& task);
  Millis next_creation_time();

  // So do these, which are in task_actions.cpp.
  /// Throws kConflict unless it is running.
  ActiveTask running(const std::string& id);
  TaskActionReply act(const std::string& id, const FetchSpec& request);
  TaskActionReply act(const std::string& id, const FetchLookup& request);
  TaskActionReply act(const std::string& id, const ListSegments& request);
  TaskActionReply act(const std::string& id, const ChooseChunk& request);
  TaskActionReply act(const std::string& id, const PublishSegments& request);
  TaskActionReply act(const std::string& id, const StartSubtask& request);
  TaskActionReply act(const std::string& id, const CheckSubtasks& request);
  TaskActionReply act(const std::string& id, const FinishSubtask& request);
  TaskActionReply act(const std::string& id, const GiveUp& request);
  TaskActionReply act(const std::string& id, const StreamCall& call);
  bool has_published(const std::string& id);
  void announce_change(ChangeId change);

  // And these, in lifecycle_actions.cpp.
  TaskActionReply act(const std::string& id, const KillSegments& request);
  TaskActionReply act(const std::string& id, const PublishUndo& request);
  /// For the datasource's history.
  static std::string_view action_of(const ActiveTask& task, const PublishSegments& request);
  void make_way_for_users();

  Epoch epoch_;
  std::string notice_name_;
  MetadataStore& metadata_;
  Notices notices_;
  Janitor& janitor_;

  std::mutex mutex_;
  TaskTable table_;
  StreamDesk streams_;
  std::map<std::string, ChunkChooser> choosers_;
  LossDetector losses_;
  std::map<std::string, TaskQueue> posted_;  // By worker.
  std::uint64_t revision_ = 0;
  ChangeId announced_ = 0;
  Stopwatch term_;
  Millis next_sweep_ = 0;
  std::optional<Upkeep> upkeep_;
  Millis next_clean_up_ = 0;
  std::unique_ptr<Compactor> compactor_;
  Duty duty_;
  Supervisors supervisors_;
};

}  // namespace ogham
