#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/metadata_store.h"
#include "protocol/transport.h"
#include "roles/duty.h"
#include "roles/overlord/allocation.h"
#include "roles/overlord/schedule.h"
#include "roles/uploads.h"

namespace ogham {

/// Accepts tasks, starts each when its lock and a slot are free, publishes its segments, and ends
/// it once every Broker shows its rows. It takes over whatever tasks the metadata store holds.
/// Thread-safe. Methods that take an id throw kNotFound if there is no such task.
class Overlord final : public OverlordService {
 public:
  Overlord(const Epoch& epoch, MetadataStore& metadata, Notices notices, Transport& transport,
           Uploads& uploads);

  /// Checks and stores Druid's JSON for a task, and returns the task's id.
  std::string submit(std::string_view spec_json);

  /// Fails the task, unless it has ended or its rows can already be queried.
  void shut_down(const std::string& id);

  /// For a task that has not started: whether it is a lock that it lacks, rather than a slot.
  bool lacks_lock(const std::string& id);

  /// The task's own report, live while it runs.
  std::string report(const TaskRecord& task);

  TaskActionReply perform(const TaskAction& action) override;

 private:
  void adopt(TaskRecord record);
  void run_round();

  // These need the mutex.
  std::vector<ActiveTask>::iterator find(const std::string& id);
  ChunkGrant choose_chunk(const std::string& id, const ChooseChunk& request);
  void publish(const std::string& id, const PublishSegments& request);
  void end_lost_tasks(const std::vector<WorkerNotice>& workers);
  void end_unloadable_tasks();
  void end_queryable_tasks();
  void start_tasks(const std::vector<WorkerNotice>& workers);
  void fail_task(ActiveTask& task, std::string_view error);
  void release_ended_tasks();

  MetadataStore& metadata_;
  Notices notices_;
  Transport& transport_;
  Uploads& uploads_;
  Epoch epoch_;

  std::mutex mutex_;
  std::vector<ActiveTask> tasks_;  // In order of submission.
  std::map<std::string, ChunkChooser> choosers_;
  Duty duty_;
};

}  // namespace ogham
