#include "backends/metadata/schema.h"

#include <array>

namespace ogham {
namespace {

// Each statement is one step, and the schema's version is the number of steps taken. MySQL commits
// after every definition, so a longer step could be left half done. Add steps; never edit one.
constexpr std::array kSteps = std::to_array<std::string_view>({
    // The last number given out: for "change" and "file", and for each leader's epoch.
    R"(CREATE TABLE ogham_counters (
         name {key} NOT NULL PRIMARY KEY,
         latest BIGINT NOT NULL))",

    R"(INSERT INTO ogham_counters (name, latest)
       VALUES ('change', 0), ('file', 0), ('overlord', 0), ('coordinator', 0))",

    R"(CREATE TABLE ogham_changes (
         id BIGINT NOT NULL PRIMARY KEY,
         made_at BIGINT NOT NULL,
         kind {key} NOT NULL,
         datasource {key} NOT NULL,
         task_id {key}))",

    R"(CREATE TABLE ogham_files (
         id BIGINT NOT NULL PRIMARY KEY,
         storage_key {bytes} NOT NULL,
         size_bytes BIGINT NOT NULL,
         content_hash BIGINT NOT NULL,
         row_count BIGINT NOT NULL,
         columns_json {bytes} NOT NULL,
         metric_count BIGINT NOT NULL,
         partitioning_json {bytes}))",

    // A segment without a file is a tombstone. published_in and changed_in are changes' ids.
    R"(CREATE TABLE ogham_segments (
         datasource {key} NOT NULL,
         chunk_start BIGINT NOT NULL,
         chunk_end BIGINT NOT NULL,
         version BIGINT NOT NULL,
         partition_number BIGINT NOT NULL,
         core_partitions BIGINT NOT NULL,
         file_id BIGINT,
         used SMALLINT NOT NULL,
         due SMALLINT NOT NULL,
         cold SMALLINT NOT NULL,
         published_in BIGINT NOT NULL,
         changed_in BIGINT NOT NULL,
         PRIMARY KEY (datasource, chunk_start, chunk_end, version, partition_number),
         FOREIGN KEY (file_id) REFERENCES ogham_files (id)))",

    "CREATE INDEX ogham_segments_by_change ON ogham_segments (changed_in)",
    "CREATE INDEX ogham_segments_by_publication ON ogham_segments (published_in)",
    "CREATE INDEX ogham_segments_by_file ON ogham_segments (file_id)",

    R"(CREATE TABLE ogham_tasks (
         id {key} NOT NULL PRIMARY KEY,
         task_type {key} NOT NULL,
         datasource {key} NOT NULL,
         parent_id {key},
         state {key} NOT NULL,
         lacks_lock SMALLINT NOT NULL,
         created_at BIGINT NOT NULL,
         started_at BIGINT,
         published_at BIGINT,
         ended_at BIGINT,
         worker {key},
         worker_run {key},
         version BIGINT,
         publication BIGINT,
         error_message {bytes},
         report_json {bytes}))",

    "CREATE INDEX ogham_tasks_by_state ON ogham_tasks (state)",
    "CREATE INDEX ogham_tasks_by_worker ON ogham_tasks (worker, ended_at)",

    // Apart from its task, which is rewritten at every step, because inline data makes it large.
    R"(CREATE TABLE ogham_task_specs (
         task_id {key} NOT NULL PRIMARY KEY,
         spec_json {bytes} NOT NULL,
         FOREIGN KEY (task_id) REFERENCES ogham_tasks (id)))",

    // Small documents by kind and name, such as each datasource's rules.
    R"(CREATE TABLE ogham_settings (
         kind {key} NOT NULL,
         name {key} NOT NULL,
         value_json {bytes} NOT NULL,
         changed_at BIGINT NOT NULL,
         PRIMARY KEY (kind, name)))",
});

}  // namespace

std::span<const std::string_view> schema_steps() {
  return kSteps;
}

}  // namespace ogham
