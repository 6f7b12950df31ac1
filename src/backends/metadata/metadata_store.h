#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/metadata/records.h"
#include "backends/metadata/sql_connection.h"

namespace ogham {

struct SegmentChanges {
  std::vector<SegmentRecord> segments;  // As they now are.
  ChangeId latest = 0;
};

/// The truth about segments and tasks, in any SQL database. Each call is one transaction, durable
/// when it returns. Thread-safe.
class MetadataStore {
 public:
  /// Creates or upgrades the tables. Throws kUnsupported if they are from a newer Ogham.
  explicit MetadataStore(std::unique_ptr<SqlConnection> connection);

  Epoch begin_epoch(Leader leader);
  bool is_latest(const Epoch& epoch);

  // Settings.

  /// The JSON of each setting of a kind, by name.
  std::map<std::string, std::string> settings(std::string_view kind);
  void save_setting(const Epoch& epoch, std::string_view kind, std::string_view name,
                    std::string_view json);
  void remove_setting(const Epoch& epoch, std::string_view kind, std::string_view name);

  // Segments.

  /// The segments that changed after `known`; for 0, just the used ones. Throws kUnavailable if
  /// `known` is so old that clean-up has removed some of them.
  SegmentChanges segments_changed_since(ChangeId known);
  std::vector<SegmentRecord> used_segments(std::string_view datasource);
  /// Used or not, in order of time and partition.
  std::vector<SegmentRecord> published_segments(ChangeId publication);

  /// A partition number above all that the chunk and version of `id` ever had.
  std::uint32_t next_partition(const SegmentId& id);

  /// Makes the used segments of a publication due, all at once, and ends their live stage.
  ChangeId make_due(const Epoch& epoch, ChangeId publication);

  /// A change from which on queries see the publication. Empty while they do not.
  std::optional<ChangeId> due_since(ChangeId publication);

  /// Marks segments, all of one datasource, unused. Their files stay.
  ChangeId retire(const Epoch& epoch, std::span<const SegmentId> ids);

  /// Takes segments, all of one datasource, out of queries' sight or puts them back.
  ChangeId set_cold(const Epoch& epoch, std::span<const SegmentId> ids, bool cold);

  // Tasks. Those that take an id throw kNotFound if there is no such task.

  /// Returns once no earlier write can still commit, so that a read shows what became of it.
  void settle(const Epoch& epoch);

  /// Throws kConflict if the id is taken. A subtask needs a running parent, and may be added again.
  void add_task(const Epoch& epoch, const TaskRecord& task, std::string_view spec_json);

  /// Gives a waiting task to a worker, with a version above all of its datasource's, whatever
  /// the clock says.
  TaskRecord start_task(const Epoch& epoch, std::string_view id, std::string_view worker,
                        std::string_view worker_run);

  /// Sets lacks_lock for each of these ids.
  void mark_lacking_locks(const Epoch& epoch, std::span<const std::pair<std::string, bool>> marks);

  /// Adds all the segments, used but not yet due. Throws kConflict unless the task is running;
  /// does nothing if it has published, so that a call whose reply was lost can be repeated. Rows
  /// that streams have added meanwhile stay visible; if they cannot, it throws kConflict.
  /// "Meanwhile" is since the task started, or else since the change `read_as_of`. An
  /// `action`, from history_store.h, enters it in the datasource's history.
  TaskRecord publish(const Epoch& epoch, std::string_view id,
                     std::span<const SegmentRecord> segments, std::string_view report_json,
                     std::optional<ChangeId> read_as_of = {}, std::string_view action = {});

  /// Ends a running subtask. Like publish(), it can be repeated.
  void finish_subtask(const Epoch& epoch, std::string_view id, std::string_view report_json);

  /// Ends a task that has published.
  void succeed_task(const Epoch& epoch, std::string_view id);

  /// Ends a task and its subtasks, and withdraws whatever it has published. Returns the latest
  /// change, or nothing if it is too late: the task has ended, or queries may have seen its rows.
  std::optional<ChangeId> fail_task(const Epoch& epoch, std::string_view id,
                                    std::string_view error);

  /// Unless the task has saved one by publishing or finishing.
  void save_report(const Epoch& epoch, std::string_view id, std::string_view report_json);

  TaskRecord task(std::string_view id);
  std::string task_spec(std::string_view id);
  /// Empty if none was saved.
  std::string task_report(std::string_view id);
  /// Both are in order of submission.
  std::vector<TaskRecord> active_tasks();
  std::vector<TaskRecord> all_tasks();
  /// When a task last ended on a worker.
  std::optional<Millis> last_task_end(std::string_view worker);

 private:
  friend class BackupStore;
  friend class HistoryStore;
  friend class LifecycleStore;
  friend class LookupStore;
  friend class StreamStore;
  friend class SupervisorStore;

  void read(const std::function<void()>& body);
  void write(const Epoch& epoch, const std::function<void()>& body);

  // These need a transaction.
  void replace_setting(std::string_view kind, std::string_view name, std::string_view json);
  std::int64_t counter(std::string_view name);
  /// Locks the counter until the commit, so numbers are committed in ascending order.
  std::int64_t advance(std::string_view name, std::int64_t by = 1);
  ChangeId log_change(std::string_view kind, std::string_view datasource, SqlValue task_id = {});
  /// Returns the id that it gives the segment's file.
  std::int64_t insert_file(const SegmentRecord& segment);

  std::mutex mutex_;
  std::unique_ptr<SqlConnection> sql_;
};

}  // namespace ogham
