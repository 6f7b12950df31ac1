#include "ingest/query/deletion.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "exec/execute.h"
#include "expr/function.h"
#include "ingest/query/rewriting.h"

namespace ogham {
namespace {

class Deletion {
 public:
  Deletion(Fragment doomed, TaskEngine& engine, const TaskEnvironment& environment,
           TaskProgress& progress)
      : doomed_(std::move(doomed)),
        engine_(engine),
        environment_(environment),
        progress_(progress) {
    doomed_.output = RowsOutput();
  }

  void run() {
    for (const StoredChunk& chunk : environment_.stored->table(doomed_.datasource).chunks) {
      const std::uint64_t rows = count_doomed(chunk);
      if (rows == 0) continue;
      progress_.add({.counts = {.thrown_away = rows}});
      environment_.stored->clear(chunk.interval);
      for (const SegmentRecord& segment : chunk.segments) rewrite(segment, chunk.interval);
    }
  }

 private:
  std::uint64_t count_doomed(const StoredChunk& chunk) {
    const auto overlaps = [&chunk](Interval times) { return times.overlaps(chunk.interval); };
    if (std::ranges::none_of(doomed_.intervals, overlaps)) return 0;
    std::uint64_t count = 0;
    for (const SegmentRecord& segment : chunk.segments) {
      const Stream rows = stream_of(engine_.scan(doomed_, segment, chunk.interval));
      while (const std::optional<Batch> batch = rows->next()) count += batch->rows;
    }
    return count;
  }

  /// The condition reads the table's types, but the rows that stay keep the segment's own.
  void rewrite(const SegmentRecord& segment, Interval chunk) {
    Fragment kept = {
        .datasource = doomed_.datasource,
        .intervals = {kEternity},
        .columns = doomed_.columns,
        .filter = make_call(functions::kNot, kBooleanType,
                            make_call(functions::kIsTrue, kBooleanType, doomed_.filter))};
    for (const Field& field : *segment.fields) {
      std::get<RowsOutput>(kept.output)
          .columns.push_back(make_column(kept.columns.size(), field.type));
      kept.columns.push_back(field);
    }
    const StoredChunk only = {.interval = chunk, .segments = {segment}};
    TaskSpec task = {.schema = {.sink = sink_like({&only, 1}, *environment_.stored)}};
    task.schema.sink.rows_per_segment = std::max<std::size_t>(segment.rows, 1);
    task.partitions.label = segment.partitioning;
    write_rows(*stream_of(engine_.scan(std::move(kept), segment, chunk)), task, environment_,
               progress_);
  }

  Fragment doomed_;
  TaskEngine& engine_;
  const TaskEnvironment& environment_;
  TaskProgress& progress_;
};

}  // namespace

const StoredTable& check_removal(const Change& change, StoredData& stored) {
  const StoredTable& table = stored.table(change.table);
  if (table.chunks.empty() && table.pending.empty() && !change.if_exists) {
    fail(ErrorKind::kInvalidInput, "There is no table \"{}\".", change.table);
  }
  if (change.kind == Change::Kind::kDrop && !table.pending.empty()) {
    fail(ErrorKind::kConflict,
         "A stream has rows of \"{}\" that it has not published. Suspend its supervisor, or stop "
         "pushing and flush it, and then drop the table.",
         change.table);
  }
  return table;
}

void await_streams(const std::string& datasource, const TaskEnvironment& environment) {
  constexpr std::chrono::milliseconds kPause(200);
  const std::set<SegmentId> awaited(std::from_range,
                                    environment.stored->refresh(datasource).pending);
  if (awaited.empty()) return;
  environment.log(fmt::format("Waiting for streams to publish {} segment(s).", awaited.size()));
  const auto is_awaited = [&awaited](const SegmentId& id) { return awaited.contains(id); };
  do {
    environment.cancellation.check();
    std::this_thread::sleep_for(kPause);
  } while (std::ranges::any_of(environment.stored->refresh(datasource).pending, is_awaited));
}

void delete_rows(Plan count, TaskEngine& engine, const TaskEnvironment& environment,
                 TaskProgress& progress) {
  std::optional<Fragment> doomed = reduce_to_fragment(std::move(count), engine, engine.context());
  if (!doomed) {
    fail(ErrorKind::kUnsupported,
         "A subquery of DELETE can have at most 200,000 distinct values. Delete in parts, or "
         "REPLACE the table with the rows to keep.");
  }
  Deletion(*std::move(doomed), engine, environment, progress).run();
}

}  // namespace ogham
