#include "ingest/segment_sink.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/time_text.h"
#include "ingest/run_merger.h"

namespace ogham {
namespace {

// With fewer rows than this, a gap in a chunk's input says little, and waiting costs little.
constexpr std::size_t kEarlyRowsMin = 256 * 1024;

// Rows and their values are numbered in 32 bits, and each takes at least 8 bytes at the peak.
constexpr std::size_t kBufferBytesMax = std::size_t{16} << 30;

// Each run is a mapping, of which a process may have about 65,000.
constexpr std::size_t kOwnRunsMax = 4096;
constexpr std::size_t kOwnRunsAtOnce = 512;
constexpr std::size_t kOwnRunRowsMin = 4096;

/// Lets the disk write a file while work goes on, so that syncing it later is quick.
void start_writeback(const std::string& path) {
  ::sync_file_range(File::open_for_reading(path).descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

}  // namespace

std::shared_ptr<const Segment> open_and_unlink(const std::string& path) {
  std::shared_ptr<const Segment> segment = open_segment(path);
  ::unlink(path.c_str());
  return segment;
}

SegmentSink::SegmentSink(SinkSpec spec, const TaskEnvironment& environment, TaskMemory& memory,
                         Allocator& allocator, Publisher& publisher, Purpose purpose)
    : spec_(std::move(spec)),
      environment_(&environment),
      memory_(&memory),
      allocator_(&allocator),
      publisher_(&publisher),
      purpose_(purpose),
      buffer_(spec_, environment.pool) {}

void SegmentSink::add_column(StoredColumn column) {
  spec_.columns.push_back(std::move(column));
}

void SegmentSink::add(std::vector<Batch> batches) {
  if (batches.empty()) return;
  ++round_;
  for (Batch& batch : batches) {
    widen_for(batch);
    batch.columns[0] = place_in_chunks(batch.columns[0]);
  }
  buffer_.append(batches);
  batches.clear();

  std::size_t finished_rows = 0;
  for (const Chunk& chunk : chunks_ | std::views::values) {
    if (is_finished_with(chunk)) finished_rows += chunk.buffered_rows;
  }
  // The other rows are copied to the next buffer, so they must be few.
  const std::size_t other_rows = buffer_.rows() - finished_rows;
  const bool write_early = fits(buffer_) ? finished_rows >= std::max(kEarlyRowsMin, 7 * other_rows)
                                         : finished_rows > other_rows;
  if (write_early) write_finished_chunks();
  if (!fits(buffer_)) spill();
}

void SegmentSink::widen_for(const Batch& batch) {
  for (std::size_t place = 0; place < batch.columns.size(); ++place) {
    StoredColumn& column = spec_.columns[place];
    if (column.is_auto) column.field.type = widen(column.field.type, batch.columns[place].type());
  }
}

SegmentSink::Chunk& SegmentSink::chunk_for(Millis time) {
  const auto after = chunks_.upper_bound(time);
  if (after != chunks_.end() && after->second.interval.contains(time)) return after->second;
  if (chunks_.size() == limits().task_chunks) {
    fail(ErrorKind::kResourceLimit,
         "The rows fall into more than {} time chunks (limits.task_chunks), one of them at {}. "
         "Choose a coarser segment granularity, or check the format of the times.",
         limits().task_chunks, format_iso_time(time));
  }
  Interval interval = allocator_->chunk_for(time, spec_.chunk_of(time));
  // Chunks of this task must not overlap, whatever other tasks have done meanwhile.
  if (after != chunks_.end()) interval.end = std::min(interval.end, after->second.interval.start);
  if (after != chunks_.begin()) interval.start = std::max(interval.start, std::prev(after)->first);
  return chunks_.emplace(interval.end, Chunk{.interval = interval}).first->second;
}

/// Counts rows towards their chunks, and returns their times as they are stored.
Vector SegmentSink::place_in_chunks(const Vector& times) {
  const bool truncates = spec_.truncates_times();
  Vector stored = Vector::flat(kTimestampType, times.size());
  const std::span<const Millis> given = times.values<Millis>();
  const std::span<Millis> truncated = stored.mutable_values<Millis>();
  for (std::size_t row = 0; row < given.size();) {
    // The stored time picks the chunk, so that it does not depend on the chunks that exist.
    const Millis time = given[row];
    const Interval rounded = truncates ? spec_.stored_bucket(time) : Interval();
    Chunk& chunk = chunk_for(truncates ? rounded.start : time);
    const Interval bucket = truncates ? rounded : chunk.interval;
    const std::size_t first = row;
    for (; row < given.size() && bucket.contains(given[row]); ++row) {
      truncated[row] = truncates ? bucket.start : given[row];
    }
    chunk.buffered_rows += row - first;
    chunk.last_round = round_;
  }
  return stored;
}

/// A guess. A chunk that has already proved it wrong gets no second chance.
bool SegmentSink::is_finished_with(const Chunk& chunk) const {
  return chunk.last_round < round_ && !chunk.has_rows_on_disk();
}

bool SegmentSink::fits(const RowBuffer& buffer) {
  if (memory_->hold(buffer.peak_bytes())) return buffer.peak_bytes() <= kBufferBytesMax;
  TaskMemory::trim();
  return false;
}

void SegmentSink::write_finished_chunks() {
  row_bytes_max_ = std::max(row_bytes_max_, buffer_.peak_bytes() / buffer_.rows());
  buffer_.sort();
  std::vector<std::uint32_t> other_rows;
  for (Chunk& chunk : chunks_ | std::views::values) {
    if (chunk.buffered_rows == 0) continue;
    const RowBuffer::Selection rows = buffer_.within(chunk.interval);
    if (is_finished_with(chunk)) {
      chunk.early = write_segments(rows);
      chunk.buffered_rows = 0;
    } else {
      other_rows.append_range(rows);
      chunk.buffered_rows = rows.size();
    }
  }
  buffer_ = buffer_.copy_of(other_rows);
}

void SegmentSink::spill() {
  row_bytes_max_ = std::max(row_bytes_max_, buffer_.peak_bytes() / buffer_.rows());
  buffer_.sort();
  std::vector<RowBuffer::Selection> waiting;
  for (Chunk& chunk : chunks_ | std::views::values) {
    if (std::exchange(chunk.buffered_rows, 0) == 0) continue;
    waiting.push_back(buffer_.within(chunk.interval));
    chunk.spilled = true;
  }
  write_runs(waiting, runs_);
  buffer_ = RowBuffer(spec_, environment_->pool);
  TaskMemory::trim();
}

/// A large chunk gets a run of its own, as its strings are slow to pick out from among all others.
void SegmentSink::write_runs(std::span<const RowBuffer::Selection> chunks, Runs& runs) {
  const std::size_t own_rows_min = std::max(kOwnRunRowsMin, buffer_.rows() / kOwnRunsAtOnce);
  std::vector<RowBuffer::Selection> parts;
  std::vector<std::uint32_t> shared;
  for (const RowBuffer::Selection rows : chunks) {
    if (rows.size() >= own_rows_min && runs.size() < kOwnRunsMax) {
      parts.push_back(rows);
    } else {
      shared.append_range(rows);
    }
  }
  if (!shared.empty()) parts.emplace_back(shared);

  std::vector<std::string> paths(parts.size());
  std::ranges::generate(paths, [this] { return new_path(); });
  environment_->pool.run(parts.size(), [&](std::size_t part, std::size_t /*worker*/) {
    write_segment(paths[part], buffer_.encode(parts[part], Purpose::kRun));
  });
  runs.append_range(paths | std::views::transform(open_and_unlink));
}

/// Values sort differently in a wider type, so a run from before a column widened is sorted again.
void SegmentSink::add_with_final_types(std::shared_ptr<const Segment> run, Runs& runs) {
  if (has_types_of(*run, spec_)) {
    runs.push_back(std::move(run));
    return;
  }
  const std::size_t stride = std::max<std::size_t>(memory_->in_flight_bytes() / row_bytes_max_, 1);
  for (std::size_t next = 0; next < run->row_count();) {
    environment_->cancellation.check();
    const Rows rows = Rows::range(next, std::min(stride, run->row_count() - next));
    buffer_.append({{read_rows(*run, spec_, rows)}});
    next += rows.size();
    if (fits(buffer_) && next < run->row_count()) continue;
    buffer_.sort();
    write_runs({{buffer_.all()}}, runs);
    buffer_ = RowBuffer(spec_, environment_->pool);
  }
}

void SegmentSink::finish() {
  if (buffer_.rows() > 0) write_last_buffer();
  for (auto& run : std::exchange(runs_, {})) add_with_final_types(std::move(run), runs_);

  for (Chunk& chunk : chunks_ | std::views::values) {
    if (chunk.spilled) {
      merge(chunk);
    } else {
      publish(chunk, std::move(chunk.early));
    }
  }
  runs_.clear();
}

void SegmentSink::write_last_buffer() {
  buffer_.sort();
  std::vector<RowBuffer::Selection> to_merge;
  for (Chunk& chunk : chunks_ | std::views::values) {
    if (chunk.buffered_rows == 0) continue;
    const RowBuffer::Selection rows = buffer_.within(chunk.interval);
    if (chunk.has_rows_on_disk()) {
      to_merge.push_back(rows);
      chunk.spilled = true;
    } else {
      chunk.early = write_segments(rows);
    }
  }
  write_runs(to_merge, runs_);
  buffer_ = RowBuffer(spec_, environment_->pool);
}

void SegmentSink::merge(const Chunk& chunk) {
  Runs inputs = runs_;
  for (const SegmentFile& file : chunk.early)
    add_with_final_types(open_and_unlink(file.path), inputs);

  for (RunMerger merger(spec_, inputs, chunk.interval); !merger.done();) {
    environment_->cancellation.check();
    buffer_.append(merger.next(memory_->in_flight_bytes() / row_bytes_max_));
    if (fits(buffer_) && !merger.done()) continue;

    // Rows too few for a full segment wait for more, unless they would crowd them out.
    buffer_.sort();
    const RowBuffer::Selection rows = buffer_.all();
    std::size_t waiting = rows.size() % spec_.rows_per_segment;
    if (merger.done() || waiting > buffer_.rows() / 2) waiting = 0;
    publish(chunk, write_segments(rows.first(rows.size() - waiting)));
    buffer_ = buffer_.copy_of(rows.last(waiting));
    if (!merger.done()) TaskMemory::trim();
  }
}

std::string SegmentSink::new_path() {
  return fmt::format("{}/{}.segment", environment_->scratch_folder, files_++);
}

std::vector<SegmentFile> SegmentSink::write_segments(RowBuffer::Selection rows) {
  std::vector<SegmentFile> files;
  while (!rows.empty()) {
    environment_->cancellation.check();
    SegmentFile file{.path = new_path(), .rows = std::min(rows.size(), spec_.rows_per_segment)};
    const std::vector<EncodedColumn> columns = buffer_.encode(rows.first(file.rows), purpose_);
    for (const EncodedColumn& column : columns) file.fields.push_back(column.layout.field);
    file.metrics = std::ranges::count_if(spec_.columns, &StoredColumn::is_metric);
    write_segment(file.path, columns);
    start_writeback(file.path);

    const MappedFile mapped(file.path);
    file.size_bytes = mapped.bytes().size();
    file.hash = hash_bytes(mapped.bytes());
    rows = rows.subspan(file.rows);
    files.push_back(std::move(file));
  }
  return files;
}

void SegmentSink::publish(const Chunk& chunk, std::vector<SegmentFile> files) {
  for (SegmentFile& file : files) {
    environment_->cancellation.check();
    file.id = allocator_->allocate(chunk.interval);
    publisher_->add(file);
    ::unlink(file.path.c_str());
  }
}

}  // namespace ogham
