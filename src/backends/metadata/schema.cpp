#include "backends/metadata/schema.h"

#include <array>

namespace ogham {
namespace {

// Each statement is one step, and the schema's version is the number of steps taken. MySQL commits
// after every definition, so a longer step could be left half done. Add steps; never edit one.
constexpr std::array kSteps = std::to_array<std::string_view>({
    // The last number given out: for "change", "file" and "sequence", and for each leader's epoch.
    R"(CREATE TABLE ogham_counters (
         name {key} NOT NULL PRIMARY KEY,
         latest BIGINT NOT NULL))",

    R"(INSERT INTO ogham_counters (name, latest)
       VALUES ('change', 0), ('file', 0), ('sequence', 0), ('overlord', 0), ('coordinator', 0))",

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

    // A segment without a file is pending if it has a live stage, which counts as LiveStage does,
    // and otherwise a tombstone. published_in and changed_in are changes' ids.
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
         sequence_id BIGINT NOT NULL,
         slot_number BIGINT NOT NULL,
         live_stage SMALLINT NOT NULL,
         PRIMARY KEY (datasource, chunk_start, chunk_end, version, partition_number),
         FOREIGN KEY (file_id) REFERENCES ogham_files (id)))",

    "CREATE INDEX ogham_segments_by_change ON ogham_segments (changed_in)",
    "CREATE INDEX ogham_segments_by_publication ON ogham_segments (published_in)",
    "CREATE INDEX ogham_segments_by_file ON ogham_segments (file_id)",
    "CREATE INDEX ogham_segments_by_sequence ON ogham_segments (sequence_id)",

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
         started_in BIGINT,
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

    R"(CREATE TABLE ogham_streams (
         id {key} NOT NULL PRIMARY KEY,
         datasource {key} NOT NULL,
         owner {key} NOT NULL,
         positions_json {bytes} NOT NULL,
         source_state {bytes} NOT NULL,
         processed BIGINT NOT NULL,
         processed_with_error BIGINT NOT NULL,
         thrown_away BIGINT NOT NULL,
         unparseable BIGINT NOT NULL,
         bytes_read BIGINT NOT NULL))",

    // Its state counts as SequenceState does. Its pending segments have its columns.
    R"(CREATE TABLE ogham_sequences (
         id BIGINT NOT NULL PRIMARY KEY,
         stream_id {key} NOT NULL,
         lane {key} NOT NULL,
         number_in_lane BIGINT NOT NULL,
         state SMALLINT NOT NULL,
         start_json {bytes} NOT NULL,
         end_json {bytes} NOT NULL,
         pending_columns_json {bytes} NOT NULL,
         pending_metric_count BIGINT NOT NULL,
         publication BIGINT NOT NULL,
         UNIQUE (stream_id, lane, number_in_lane),
         FOREIGN KEY (stream_id) REFERENCES ogham_streams (id)))",

    "CREATE INDEX ogham_sequences_by_state ON ogham_sequences (stream_id, state)",

    R"(CREATE TABLE ogham_slots (
         sequence_id BIGINT NOT NULL,
         slot_number BIGINT NOT NULL,
         rows_start BIGINT NOT NULL,
         rows_end BIGINT NOT NULL,
         PRIMARY KEY (sequence_id, slot_number),
         FOREIGN KEY (sequence_id) REFERENCES ogham_sequences (id)))",

    // A part's name can be too long for a key. The fate counts as RejectedRow::Fate does.
    R"(CREATE TABLE ogham_rejected_rows (
         stream_id {key} NOT NULL,
         part_hash BIGINT NOT NULL,
         position_in_part BIGINT NOT NULL,
         line_number BIGINT NOT NULL,
         serial_number BIGINT NOT NULL,
         datasource {key} NOT NULL,
         part {bytes} NOT NULL,
         seen_at BIGINT NOT NULL,
         fate SMALLINT NOT NULL,
         cause {bytes} NOT NULL,
         excerpt {bytes} NOT NULL,
         PRIMARY KEY (stream_id, part_hash, position_in_part, line_number)))",

    // Every spec that a supervisor has had. A revision without one terminated it.
    R"(CREATE TABLE ogham_supervisors (
         id {key} NOT NULL,
         revision BIGINT NOT NULL,
         made_at BIGINT NOT NULL,
         spec_json {bytes},
         PRIMARY KEY (id, revision)))",

    // The spec is Druid's JSON. changed_in is a value of the counter "lookup".
    R"(CREATE TABLE ogham_lookups (
         tier {key} NOT NULL,
         name {key} NOT NULL,
         version {bytes} NOT NULL,
         changed_in BIGINT NOT NULL,
         spec_json {bytes} NOT NULL,
         PRIMARY KEY (tier, name)))",

    "INSERT INTO ogham_counters (name, latest) VALUES ('lookup', 0)",

    // A killed segment has let go of its file. Its row stays for a while, so that whoever follows
    // the changes still learns that it is unused, and its id is not given out again.
    "ALTER TABLE ogham_segments ADD COLUMN killed SMALLINT NOT NULL DEFAULT 0",

    // The latest change of which rows may have been removed.
    "INSERT INTO ogham_counters (name, latest) VALUES ('forgotten', 0)",

    // The changes that users know of. The chunks are a list of [start, end].
    R"(CREATE TABLE ogham_history (
         change_id BIGINT NOT NULL PRIMARY KEY,
         datasource {key} NOT NULL,
         made_at BIGINT NOT NULL,
         action_name {key} NOT NULL,
         task_id {key} NOT NULL,
         undoes BIGINT NOT NULL,
         segment_count BIGINT NOT NULL,
         row_count BIGINT NOT NULL,
         chunks_json {bytes} NOT NULL))",

    "CREATE INDEX ogham_history_by_datasource ON ogham_history (datasource)",
});

}  // namespace

std::span<const std::string_view> schema_steps() {
  return kSteps;
}

}  // namespace ogham
