#include <algorithm>
#include <array>

#include "backends/metadata/history_rows.h"
#include "backends/metadata/metadata_store.h"
#include "backends/metadata/racing_streams.h"
#include "backends/metadata/segment_rows.h"
#include "backends/metadata/sql_row.h"
#include "base/error.h"

namespace ogham {
namespace {

// As stored, in the order of TaskState.
constexpr std::array<std::string_view, 5> kStateNames = {"waiting", "running", "published",
                                                         "succeeded", "failed"};

TaskState parse_state(std::string_view name) {
  const auto* found = std::ranges::find(kStateNames, name);
  if (found == kStateNames.end()) {
    fail(ErrorKind::kCorrupt, "The metadata store holds a task in the unknown state {}.", name);
  }
  return static_cast<TaskState>(found - kStateNames.begin());
}

std::vector<TaskRecord> select_tasks(SqlConnection& sql, const std::string& condition,
                                     std::initializer_list<SqlValue> values = {}) {
  std::vector<TaskRecord> tasks;
  sql.run(
      "SELECT id, task_type, datasource, parent_id, state, lacks_lock, created_at, started_at,"
      " published_at, ended_at, worker, worker_run, version, publication, error_message"
      " FROM ogham_tasks " +
          condition + " ORDER BY created_at, id",
      values, [&](auto columns) {
        SqlRow row(columns);
        tasks.push_back({.id = row.bytes(),
                         .type = row.bytes(),
                         .datasource = row.bytes(),
                         .parent = row.bytes(),
                         .state = parse_state(row.bytes()),
                         .lacks_lock = row.integer<bool>(),
                         .created_at = row.integer(),
                         .started_at = row.integer(),
                         .published_at = row.integer(),
                         .ended_at = row.integer(),
                         .worker = row.bytes(),
                         .worker_run = row.bytes(),
                         .version = row.integer(),
                         .publication = row.integer(),
                         .error = row.bytes()});
      });
  return tasks;
}

[[noreturn]] void fail_no_task(std::string_view id) {
  fail(ErrorKind::kNotFound, "There is no task with the id {}.", id);
}

TaskRecord select_task(SqlConnection& sql, std::string_view id) {
  std::vector<TaskRecord> found = select_tasks(sql, "WHERE id = ?", {id});
  if (found.empty()) fail_no_task(id);
  return std::move(found.front());
}

std::string select_text(SqlConnection& sql, const std::string& query, std::string_view id) {
  std::optional<std::string> text;
  sql.run(query, {id}, [&](auto row) { text = SqlRow(row).bytes(); });
  if (!text) fail_no_task(id);
  return std::move(*text);
}

void expect_state(const TaskRecord& task, TaskState expected) {
  if (task.state == expected) return;
  fail(ErrorKind::kConflict, "Task {} is no longer {}.", task.id,
       kStateNames.at(static_cast<std::size_t>(expected)));
}

}  // namespace

// Writers take turns, so an empty write waits for the one before.
void MetadataStore::settle(const Epoch& epoch) {
  write(epoch, [] {});
}

void MetadataStore::add_task(const Epoch& epoch, const TaskRecord& task,
                             std::string_view spec_json) {
  write(epoch, [&] {
    const bool is_subtask = !task.parent.empty();
    if (is_subtask) expect_state(select_task(*sql_, task.parent), TaskState::kRunning);
    for (const TaskRecord& existing : select_tasks(*sql_, "WHERE id = ?", {task.id})) {
      if (is_subtask && existing.parent == task.parent) return;
      fail(ErrorKind::kConflict, "Task {} already exists. Give it another id, or none.", task.id);
    }
    sql_->run(
        "INSERT INTO ogham_tasks (id, task_type, datasource, parent_id, state, lacks_lock,"
        " created_at) VALUES (?, ?, ?, ?, 'waiting', ?, ?)",
        {task.id, task.type, task.datasource, is_subtask ? SqlValue(task.parent) : SqlValue(),
         task.lacks_lock ? 1 : 0, task.created_at});
    sql_->run("INSERT INTO ogham_task_specs (task_id, spec_json) VALUES (?, ?)",
              {task.id, spec_json});
  });
}

TaskRecord MetadataStore::start_task(const Epoch& epoch, std::string_view id,
                                     std::string_view worker, std::string_view worker_run) {
  TaskRecord task;
  write(epoch, [&] {
    task = select_task(*sql_, id);
    expect_state(task, TaskState::kWaiting);
    const Millis now = current_time();
    const auto highest = query_integer(
        *sql_, "SELECT MAX(version) FROM ogham_segments WHERE datasource = ?", {task.datasource});
    sql_->run(
        "UPDATE ogham_tasks SET state = 'running', started_at = ?, worker = ?, worker_run = ?,"
        " version = ?, started_in = ? WHERE id = ?",
        {now, worker, worker_run, std::max(now, highest.value_or(0) + 1), counter("change"), id});
    task = select_task(*sql_, id);
  });
  return task;
}

void MetadataStore::mark_lacking_locks(const Epoch& epoch,
                                       std::span<const std::pair<std::string, bool>> marks) {
  write(epoch, [&] {
    for (const auto& [id, lacks_lock] : marks) {
      sql_->run("UPDATE ogham_tasks SET lacks_lock = ? WHERE id = ?", {lacks_lock ? 1 : 0, id});
    }
  });
}

TaskRecord MetadataStore::publish(const Epoch& epoch, std::string_view id,
                                  std::span<const SegmentRecord> segments,
                                  std::string_view report_json, std::optional<ChangeId> read_as_of,
                                  std::string_view action) {
  TaskRecord task;
  write(epoch, [&] {
    task = select_task(*sql_, id);
    if (task.state == TaskState::kPublished || task.state == TaskState::kSucceeded) return;
    expect_state(task, TaskState::kRunning);
    const ChangeId publication = log_change("publish", task.datasource, id);
    std::vector<SegmentRecord> placed(segments.begin(), segments.end());
    for (SegmentRecord& segment : placed) {
      join_streams_chunk(*sql_, segment, task.version);
      segment.publication = publication;
      insert_segment(*sql_, segment, segment.file ? SqlValue(insert_file(segment)) : SqlValue(),
                     publication);
    }
    const auto started_in =
        query_integer(*sql_, "SELECT started_in FROM ogham_tasks WHERE id = ?", {id});
    carry_streamed_rows(*sql_, placed, read_as_of.value_or(started_in.value_or(0)), publication);
    for (const SegmentRecord& segment : placed) {
      const bool joins_a_core =
          segment.core_partitions > 0 && segment.id.partition >= segment.core_partitions;
      if (joins_a_core) release_appends(*sql_, segment.id, publication);
    }
    if (!action.empty()) {
      add_to_history(*sql_, {.change = publication, .action = std::string(action), .task = task.id},
                     placed);
    }
    mark_task_published(*sql_, id, publication, report_json);
    task = select_task(*sql_, id);
  });
  return task;
}

void MetadataStore::finish_subtask(const Epoch& epoch, std::string_view id,
                                   std::string_view report_json) {
  write(epoch, [&] {
    const TaskRecord task = select_task(*sql_, id);
    if (task.state == TaskState::kSucceeded) return;
    expect_state(task, TaskState::kRunning);
    sql_->run(
        "UPDATE ogham_tasks SET state = 'succeeded', ended_at = ?, report_json = ? WHERE id = ?",
        {current_time(), report_json, id});
  });
}

void MetadataStore::succeed_task(const Epoch& epoch, std::string_view id) {
  write(epoch, [&] {
    expect_state(select_task(*sql_, id), TaskState::kPublished);
    sql_->run("UPDATE ogham_tasks SET state = 'succeeded', ended_at = ? WHERE id = ?",
              {current_time(), id});
  });
}

std::optional<ChangeId> MetadataStore::fail_task(const Epoch& epoch, std::string_view id,
                                                 std::string_view error) {
  std::optional<ChangeId> latest;
  write(epoch, [&] {
    latest.reset();
    const TaskRecord task = select_task(*sql_, id);
    if (task.ended()) return;
    if (task.state == TaskState::kPublished) {
      const auto unseen =
          query_integer(*sql_, "SELECT MAX(used - due) FROM ogham_segments WHERE published_in = ?",
                        {task.publication});
      if (unseen != 1) return;
      withdraw_publication(*sql_, task.publication, log_change("withdraw", task.datasource, id));
    }
    sql_->run(
        "UPDATE ogham_tasks SET state = 'failed', ended_at = ?, error_message = ? WHERE id = ?",
        {current_time(), error, id});
    sql_->run(
        "UPDATE ogham_tasks SET state = 'failed', ended_at = ?, error_message = ?"
        " WHERE state IN ('waiting', 'running') AND parent_id = ?",
        {current_time(), "The task that supervised it has failed.", id});
    latest = counter("change");
  });
  return latest;
}

void MetadataStore::save_report(const Epoch& epoch, std::string_view id,
                                std::string_view report_json) {
  write(epoch, [&] {
    const TaskRecord task = select_task(*sql_, id);
    if (task.publication != 0 || task.state == TaskState::kSucceeded) return;
    sql_->run("UPDATE ogham_tasks SET report_json = ? WHERE id = ?", {report_json, id});
  });
}

TaskRecord MetadataStore::task(std::string_view id) {
  TaskRecord found;
  read([&] { found = select_task(*sql_, id); });
  return found;
}

std::string MetadataStore::task_spec(std::string_view id) {
  std::string spec;
  read([&] {
    spec = select_text(*sql_, "SELECT spec_json FROM ogham_task_specs WHERE task_id = ?", id);
  });
  return spec;
}

std::string MetadataStore::task_report(std::string_view id) {
  std::string report;
  read(
      [&] { report = select_text(*sql_, "SELECT report_json FROM ogham_tasks WHERE id = ?", id); });
  return report;
}

std::vector<TaskRecord> MetadataStore::active_tasks() {
  std::vector<TaskRecord> tasks;
  read([&] { tasks = select_tasks(*sql_, "WHERE state IN ('waiting', 'running', 'published')"); });
  return tasks;
}

std::vector<TaskRecord> MetadataStore::all_tasks() {
  std::vector<TaskRecord> tasks;
  read([&] { tasks = select_tasks(*sql_, ""); });
  return tasks;
}

std::optional<Millis> MetadataStore::last_task_end(std::string_view worker) {
  std::optional<Millis> time;
  read([&] {
    time = query_integer(*sql_, "SELECT MAX(ended_at) FROM ogham_tasks WHERE worker = ?", {worker});
  });
  return time;
}

}  // namespace ogham
