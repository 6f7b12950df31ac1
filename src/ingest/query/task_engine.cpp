#include "ingest/query/task_engine.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "exec/execute.h"
#include "exec/group/state_merger.h"
#include "ingest/row_source.h"
#include "ingest/task_memory.h"
#include "plan/split.h"

namespace ogham {
namespace {

// A task may use all of its disk, as its sorted runs do.
constexpr std::uint64_t kSpillBytesMax = std::uint64_t{1} << 60;

class PlainGather final : public Gather {
 public:
  explicit PlainGather(Batches rows) : rows_(stream_of(std::move(rows))) {}

  std::optional<Batch> next() override { return rows_->next(); }
  GatherStats stats() override { return {}; }

 private:
  Stream rows_;
};

/// Reads just these fields, and no time.
RowSpec row_spec_for(std::span<const Field> fields) {
  RowSpec spec = {.time_field = std::string(1, '\0'), .missing_time = 0};
  for (const Field& field : fields) {
    DimensionSource& source = spec.dimensions.emplace_back(field.name, field.type);
    if (field.type == kStringType) source.list_order = ListOrder::kAsGiven;
  }
  return spec;
}

}  // namespace

TaskEngine::TaskEngine(const TaskEnvironment& environment)
    : environment_(environment),
      spill_(environment.scratch_folder, kSpillBytesMax, environment.memory),
      context_{.workers = environment.pool,
               .memory = environment.memory,
               .cancellation = environment.cancellation,
               .spill = &spill_},
      runner_(environment.memory) {}

void TaskEngine::read_external_tables(const TaskCatalog& catalog, TaskProgress& progress,
                                      std::uint64_t bad_rows_max) {
  catalog_ = &catalog;
  progress_ = &progress;
  bad_rows_max_ = bad_rows_max;
}

Stream TaskEngine::run(Plan plan) {
  return execute(std::move(plan), *this, context_);
}

Batches TaskEngine::scan(Fragment fragment, SegmentRecord segment, Interval interval) {
  const auto pieces = runner_.run(
      std::move(fragment), {{.segment = environment_.stored->open(segment), .interval = interval}},
      context_);
  while (std::optional<FragmentPiece> piece = pieces->next()) co_yield std::move(piece->rows);
}

std::unique_ptr<Gather> TaskEngine::dispatch(Fragment fragment) {
  return std::make_unique<PlainGather>(answer(std::move(fragment)));
}

Batches TaskEngine::answer(Fragment fragment) {
  std::optional<StateMerger> merger;
  if (const auto* step = std::get_if<AggregateStep>(&fragment.output))
    merger.emplace(*step, context_);
  for (const StoredChunk& chunk : environment_.stored->table(fragment.datasource).chunks) {
    const auto overlaps = [&chunk](Interval wanted) { return wanted.overlaps(chunk.interval); };
    if (std::ranges::none_of(fragment.intervals, overlaps)) continue;
    for (const SegmentRecord& segment : chunk.segments) {
      const Stream rows = stream_of(scan(fragment, segment, chunk.interval));
      while (std::optional<Batch> batch = rows->next()) {
        if (merger) {
          merger->add({*std::move(batch)});
        } else {
          co_yield *std::move(batch);
        }
      }
    }
  }
  if (merger) co_yield std::ranges::elements_of(merger->groups());
}

Stream TaskEngine::scan_system_table(const std::string& name, std::vector<Field> fields) {
  return stream_of(read_external(catalog_->external_table(name), std::move(fields)));
}

Batches TaskEngine::read_external(const ExternalTable& table, std::vector<Field> fields) {
  const std::vector<InputItem> items = list_items(table.source, environment_);
  const RowSpec spec = row_spec_for(fields);
  RowSource source(open_items(table.source, items, environment_), table.format, spec);
  const TaskMemory memory(environment_.memory);
  while (auto rows = source.next(environment_.pool, memory.in_flight_bytes())) {
    environment_.cancellation.check();
    rows->counts.processed = 0;  // That counts the rows that the statement yields.
    progress_->add({.counts = rows->counts, .problems = std::move(rows->problems)});
    progress_->check_bad_rows(bad_rows_max_);
    for (Batch& batch : rows->batches) {
      batch.columns.erase(batch.columns.begin());
      co_yield std::move(batch);
    }
  }
}

Fragment select_all(std::string datasource, std::span<const Field> fields) {
  return *fuse_scan({.step = ScanStep{.datasource = std::move(datasource)},
                     .fields = {fields.begin(), fields.end()}});
}

}  // namespace ogham
