#include "ingest/step_worker.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "ingest/column_buffer.h"
#include "ingest/row_buckets.h"
#include "ingest/row_order.h"
#include "ingest/row_source.h"
#include "ingest/run_merger.h"
#include "ingest/segment_sink.h"
#include "ingest/storable.h"

namespace ogham {
namespace {

/// Labels segments with their partitioning on their way to another publisher.
class PartitionLabeller final : public Publisher {
 public:
  PartitionLabeller(Partitioning partitioning, Publisher& next)
      : partitioning_(std::move(partitioning)), next_(next) {}

  void add(const SegmentFile& file) override {
    const std::shared_ptr<const Segment> segment = open_segment(file.path);
    Partitioning partitioning = partitioning_;
    partitioning.multi_value =
        std::ranges::any_of(partitioning.dimensions, [&](const Field& field) {
          const Column* column = segment->find_column(field.name);
          return column != nullptr && column->is_multi_value();
        });
    SegmentFile labelled = file;
    labelled.partitioning = std::make_shared<const Partitioning>(std::move(partitioning));
    next_.add(labelled);
  }

 private:
  Partitioning partitioning_;
  Publisher& next_;
};

EncodedColumn encode_rows(const Segment& run, const Field& field,
                          std::span<const std::uint32_t> rows) {
  const std::unique_ptr<ColumnBuffer> buffer = make_column_buffer(field);
  buffer->append(run.find_column(field.name)->read(Rows::list(rows)));
  buffer->seal();
  return buffer->encode(consecutive_rows(0, rows.size()), {});
}

}  // namespace

/// Takes a sink's segments as runs.
class StepWorker::RunShelver final : public Allocator, public Publisher {
 public:
  RunShelver(StepWorker& worker, StepResult& result) : worker_(worker), result_(result) {}

  // The chunks of an append are settled when the runs are merged.
  Interval chunk_for(Millis /*time*/, Interval preferred) override { return preferred; }
  SegmentId allocate(Interval chunk) override { return {.interval = chunk}; }

  void add(const SegmentFile& file) override {
    const TaskSpec& task = worker_.task_;
    const Interval chunk = file.id.interval;
    const std::shared_ptr<const Segment> run = open_segment(file.path);
    if (!task.partitions.buckets) {
      result_.samples.push_back(
          {.chunk = chunk, .samples = sample_rows(*run, task.schema.sink, task.partitions)});
    }
    if (const std::uint32_t buckets = task.partitions.buckets.value_or(1); buckets > 1) {
      worker_.cut(*run, chunk, {.buckets = buckets}, result_.runs);
    } else {
      result_.runs.push_back(
          {.name = worker_.shelf_.put(file.path), .chunk = chunk, .rows = file.rows});
    }
  }

 private:
  StepWorker& worker_;
  StepResult& result_;
};

StepWorker::StepWorker(const TaskSpec& task, const TaskEnvironment& environment, Shelf& shelf,
                       TaskProgress& progress, BatchStream* rows)
    : task_(task),
      environment_(environment),
      shelf_(shelf),
      progress_(progress),
      rows_(rows),
      memory_(environment.memory) {}

std::vector<StepResult> StepWorker::run(const std::vector<Step>& steps) {
  std::vector<StepResult> results;
  for (const Step& step : steps) {
    results.push_back(std::visit([this](const auto& kind) { return perform(kind); }, step));
    TaskMemory::trim();
  }
  return results;
}

StepResult StepWorker::perform(const ReadStep& step) {
  StepResult result;
  if (task_.partitions.kind == PartitionsSpec::Kind::kDynamic) {
    std::optional<PartitionLabeller> labeller;
    if (task_.partitions.label) labeller.emplace(*task_.partitions.label, environment_.publisher);
    SegmentSink sink(task_.schema.sink, environment_, memory_, environment_.allocator,
                     labeller ? *labeller : environment_.publisher);
    read_into(sink, step);
    return result;
  }
  SinkSpec spec = task_.schema.sink;
  spec.rows_per_segment = SinkSpec().rows_per_segment;
  RunShelver shelver(*this, result);
  SegmentSink sink(std::move(spec), environment_, memory_, shelver, shelver, Purpose::kRun);
  result.discovered = read_into(sink, step);
  return result;
}

std::vector<std::string> StepWorker::read_into(SegmentSink& sink, const ReadStep& step) {
  if (rows_ != nullptr) {
    pour_rows_into(sink);
    return {};
  }
  environment_.log(
      fmt::format("Reading {} file(s), from {} on.", step.items.size(), step.items.front().name));
  RowSource source(open_items(task_.source, step.items, environment_), task_.format,
                   task_.schema.rows);
  std::vector<std::string> discovered;
  while (auto rows = source.next(environment_.pool, memory_.in_flight_bytes())) {
    environment_.cancellation.check();
    progress_.add({.counts = rows->counts, .problems = std::move(rows->problems)});
    progress_.check_bad_rows(task_.bad_rows_max);
    for (const std::string& name : rows->discovered) {
      sink.add_column(task_.schema.rows.discovered_column(name));
      discovered.push_back(name);
    }
    sink.add(std::move(rows->batches));
  }
  environment_.log("The input has been read.");
  sink.finish();
  return discovered;
}

void StepWorker::pour_rows_into(SegmentSink& sink) {
  constexpr std::size_t kBatchesAtOnce = 32;
  std::vector<Batch> batches;
  std::size_t bytes = 0;
  while (std::optional<Batch> batch = rows_->next()) {
    environment_.cancellation.check();
    progress_.add({.counts = {.processed = batch->rows}});
    for (const auto& [values, column] :
         std::views::zip(batch->columns, task_.schema.sink.columns)) {
      values = storable(values, column.field);
    }
    batch->columns[0] = batch->columns[0].flatten();
    bytes += batch->memory_bytes();
    batches.push_back(*std::move(batch));
    if (bytes < memory_.in_flight_bytes() && batches.size() < kBatchesAtOnce) continue;
    sink.add(std::exchange(batches, {}));
    bytes = 0;
  }
  sink.add(std::move(batches));
  sink.finish();
}

StepResult StepWorker::perform(const CutStep& step) {
  environment_.log(fmt::format("Cutting the runs of {} chunk(s) by bucket.", step.chunks.size()));
  StepResult result;
  for (const auto& [plan, runs] : step.chunks) {
    for (const Run& run : runs) {
      const std::string path = new_path();
      shelf_.take(run.name, path);
      cut(*open_and_unlink(path), run.chunk, plan, result.runs);
    }
  }
  return result;
}

// Rows keep their order, so nothing is sorted. A run was made in memory, so its pieces fit there.
void StepWorker::cut(const Segment& run, Interval chunk, const ChunkPlan& plan,
                     std::vector<Run>& pieces) {
  std::map<std::uint32_t, std::vector<std::uint32_t>> rows_by_bucket;
  for (std::uint32_t row = 0;
       const std::uint32_t bucket : bucket_rows(run, task_.schema.sink, task_.partitions, plan)) {
    rows_by_bucket[bucket].push_back(row++);
  }
  for (const auto& [bucket, listed] : rows_by_bucket) {
    environment_.cancellation.check();
    const std::span<const std::uint32_t> rows = listed;
    std::vector<EncodedColumn> columns(run.fields().size());
    environment_.pool.run(columns.size(), [&](std::size_t column, std::size_t /*worker*/) {
      columns[column] = encode_rows(run, run.fields()[column], rows);
    });
    const std::string path = new_path();
    write_segment(path, columns);
    pieces.push_back(
        {.name = shelf_.put(path), .chunk = chunk, .bucket = bucket, .rows = rows.size()});
  }
}

StepResult StepWorker::perform(const MergeStep& step) {
  environment_.log(fmt::format("Merging the runs of {} bucket(s).", step.buckets.size()));
  SinkSpec spec = task_.schema.sink;
  for (const std::string& name : step.discovered) {
    spec.columns.push_back(task_.schema.rows.discovered_column(name));
  }
  check_column_count(spec.columns.size());
  for (const BucketToMerge& bucket : step.buckets) merge(bucket, spec);
  return {};
}

void StepWorker::merge(const BucketToMerge& bucket, const SinkSpec& spec) {
  PartitionLabeller labeller(bucket.partitioning, environment_.publisher);
  SegmentSink sink(spec, environment_, memory_, environment_.allocator, labeller);
  for (const Run& stored : bucket.runs) {
    const std::string path = new_path();
    shelf_.take(stored.name, path);
    const std::size_t row_bytes = (File::open_for_reading(path).size() / stored.rows) +
                                  (spec.columns.size() * sizeof(std::string_view));
    const std::size_t stride = std::max<std::size_t>(memory_.in_flight_bytes() / row_bytes, 1);
    const std::shared_ptr<const Segment> run = open_and_unlink(path);
    for (std::size_t first = 0; first < run->row_count(); first += stride) {
      environment_.cancellation.check();
      const Rows rows = Rows::range(first, std::min(stride, run->row_count() - first));
      sink.add({read_rows(*run, spec, rows)});
    }
  }
  sink.finish();
}

std::string StepWorker::new_path() {
  return fmt::format("{}/{}.run", environment_.scratch_folder, files_++);
}

}  // namespace ogham
