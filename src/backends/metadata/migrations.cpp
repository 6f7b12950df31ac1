#include "backends/metadata/migrations.h"

#include <array>

#include <fmt/format.h>

#include "backends/metadata/sql_row.h"
#include "base/error.h"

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
         columns_json {bytes} NOT NULL))",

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
         state {key} NOT NULL,
         created_at BIGINT NOT NULL,
         started_at BIGINT,
         published_at BIGINT,
         ended_at BIGINT,
         worker {key},
         version BIGINT,
         publication BIGINT,
         error_message {bytes},
         report_json {bytes}))",

    "CREATE INDEX ogham_tasks_by_state ON ogham_tasks (state)",

    // Apart from its task, which is rewritten at every step, because inline data makes it large.
    R"(CREATE TABLE ogham_task_specs (
         task_id {key} NOT NULL PRIMARY KEY,
         spec_json {bytes} NOT NULL,
         FOREIGN KEY (task_id) REFERENCES ogham_tasks (id)))",
});

}  // namespace

void migrate(SqlConnection& connection) {
  const SqlDialect dialect = connection.dialect();
  connection.transact(SqlConnection::Access::kWrite, [&] {
    connection.run("CREATE TABLE IF NOT EXISTS ogham_schema (version BIGINT NOT NULL PRIMARY KEY)");
    const std::int64_t found =
        query_integer(connection, "SELECT MAX(version) FROM ogham_schema").value_or(0);
    if (found > std::ssize(kSteps)) {
      fail(ErrorKind::kUnsupported,
           "The metadata store has schema version {}, and this Ogham knows only up to {}. Run a "
           "newer Ogham on it.",
           found, kSteps.size());
    }
    for (std::int64_t step = found; step < std::ssize(kSteps); ++step) {
      connection.run(fmt::format(fmt::runtime(kSteps.at(step)), fmt::arg("key", dialect.key_type),
                                 fmt::arg("bytes", dialect.bytes_type)));
      connection.run("INSERT INTO ogham_schema (version) VALUES (?)", {step + 1});
    }
  });
}

}  // namespace ogham
