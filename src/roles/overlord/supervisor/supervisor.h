#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/metadata/stream_store.h"
#include "backends/metadata/supervisor_store.h"
#include "roles/overlord/schedule.h"
#include "roles/overlord/supervisor/lane.h"
#include "roles/overlord/supervisor/offsets.h"

namespace ogham {

/// What supervisors ask of their Overlord.
struct TaskOffice {
  std::function<std::vector<ActiveTask>()> active_tasks;
  std::function<void(const TaskRecord& task, const std::string& spec_json)> add_task;
  std::function<void(const std::string& id, std::string_view error)> fail_task;
  std::function<void(ChangeId)> announce_change;
};

struct SupervisorContext {
  Epoch epoch;
  MetadataStore& metadata;
  HostAccess access;
  TaskOffice office;
  std::function<void()> wake;  // Asks for a round.
  /// Those that have been stopped, and may still be waiting for Kafka.
  std::vector<std::unique_ptr<Surveyor>> old_surveyors;
};

/// Why a supervisor cannot do all of its work.
struct SupervisorProblem {
  std::string_view state;  // Druid's two.
  std::string_view detailed_state;
  std::string message;  // What has happened, and what to do.
};

struct PastError {
  Millis time = 0;
  std::string message;
};

/// Keeps a lane reading for each task group of one Kafka spec. It alone begins, closes and abandons
/// the stream's sequences. A terminated one lives on until its tasks have published. For one thread
/// at a time.
class Supervisor {
 public:
  /// `tasks` are those that earlier Overlords made for it. `context` outlives it.
  Supervisor(SupervisorContext& context, SupervisorRevision revision,
             std::span<const ActiveTask> tasks);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  /// Lanes of other revisions publish what they have read, and end.
  void revise(SupervisorRevision revision);

  /// `tasks` are all of its active ones.
  void run_round(std::span<const ActiveTask> tasks);
  LaneOrders hear(const ActiveTask& task, const Heartbeat& heartbeat);

  /// Both drop whatever is unpublished. The second throws kUnavailable until Kafka has answered.
  void reset();
  void reset_offsets(const std::map<TopicPartition, std::int64_t>& offsets);

  void hand_off(std::span<const std::int64_t> groups);

  const SupervisorRevision& revision() const { return revision_; }
  /// Null if it has been terminated, or this release cannot read its spec.
  const SupervisorSpec* spec() const { return spec_ ? &*spec_ : nullptr; }
  bool has_finished() const;
  const std::map<std::string, Lane>& lanes() const { return lanes_; }
  /// As of the last round.
  const Surveyor::Findings& findings() const { return findings_; }
  std::optional<SupervisorProblem> problem() const;
  const std::deque<PastError>& recent_errors() const { return recent_errors_; }
  Positions published_positions() const;
  /// How far the stream has been read beyond those.
  Positions current_positions(Positions published) const;

 private:
  /// A group's failures since it last did well.
  struct Setbacks {
    std::uint32_t count = 0;
    Stopwatch since;
    std::string last_error;
  };

  /// Obstacles that an old survey showed, and the first survey that can confirm them.
  struct Doubt {
    Positions positions;
    std::uint64_t survey = 0;
  };

  // Tasks and sequences, in supervisor.cpp.
  LaneTask& enlist(const ActiveTask& task);
  void follow_tasks(std::span<const ActiveTask> tasks);
  void note_end(const Lane& lane, const std::string& task_id);
  void dismiss(Lane& lane, const std::function<bool(const LaneTask&)>& is_due,
               std::string_view why);
  void load_sequences();
  void write(const std::function<void(StreamStore&)>& change);
  void abandon_orphans();
  void tend(Lane& lane, const TopicSurvey* survey, const TaskGroups& groups);
  void try_to_close(Lane& lane);
  void add_replicas(Lane& lane);
  bool is_backing_off(std::uint32_t group) const;
  void note_error(std::string message);
  void retire_surveyor();

  // Where new lanes start, in lane_starts.cpp.
  void begin_lanes(const TopicSurvey& survey, const TaskGroups& groups);
  bool is_being_read(std::span<const TopicPartition> partitions) const;
  Positions reached_positions(Positions published) const;
  void begin_lane(std::uint32_t group, const Positions& start);
  void confront(const std::vector<Obstacle>& obstacles, const TopicSurvey& survey);
  void skip(const std::vector<Obstacle>& obstacles);
  void rewrite_stream(const std::function<void(StreamRecord&)>& edit);
  void restart(const std::function<void(StreamRecord&)>& edit);

  SupervisorContext& context_;
  SupervisorRevision revision_;
  std::string stream_;
  std::optional<SupervisorSpec> spec_;
  std::string spec_error_;
  std::unique_ptr<Surveyor> surveyor_;
  Surveyor::Findings findings_;
  std::uint64_t first_trusted_survey_ = 0;

  std::map<std::string, Lane> lanes_;  // By name.
  bool stale_ = true;                  // The lanes' sequences must be read again.
  bool in_doubt_ = false;              // A write has failed, and its commit may be on its way.

  std::map<std::uint32_t, Setbacks> setbacks_;  // By group.
  Doubt doubt_;
  std::string halt_;       // Why some partitions are not being read.
  bool draining_ = false;  // No lane begins, so that offsets can be skipped.
  Stopwatch since_round_;
  std::string last_problem_;
  std::deque<PastError> recent_errors_;
};

}  // namespace ogham
