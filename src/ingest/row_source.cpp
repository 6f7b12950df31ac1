#include "ingest/row_source.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"

namespace ogham {
namespace {

// Enough that threads seldom wait for the last block, and few enough to stay in the shared cache.
constexpr std::size_t kBlocksPerThread = 16;

FieldFilter fields_used_by(const RowSpec& spec) {
  std::set<std::string, std::less<>> named = {spec.time_field};
  for (const ColumnSource& column : spec.columns) {
    if (column.field) named.insert(*column.field);
  }
  return [&spec, named = std::move(named)](std::string_view name) {
    return named.contains(name) || (spec.discovers && !spec.not_discovered.contains(name));
  };
}

bool is_wanted(Millis time, std::span<const Interval> intervals) {
  const auto after = std::ranges::upper_bound(intervals, time, {}, &Interval::end);
  return intervals.empty() || (after != intervals.end() && after->contains(time));
}

std::string describe_bad_time(Cell cell, const RowSpec& spec) {
  if (is_blank(cell))
    return fmt::format("there is no time in column \"{}\"", excerpt(spec.time_field));
  return fmt::format(
      R"({} in column "{}" is not a time in the format "{}", in the years 0 to 9999)",
      describe_cell(cell), excerpt(spec.time_field), spec.time_format.name());
}

/// The rows of a block that have a time within the intervals.
struct TimedRows {
  std::vector<std::uint32_t> rows;
  std::vector<Millis> times;
  std::size_t thrown_away = 0;
};

TimedRows read_times(RecordBlock& block, const RowSpec& spec) {
  TimedRows timed;
  timed.rows.reserve(block.rows.size());
  timed.times.reserve(block.rows.size());
  const CellColumn* column = block.find_column(spec.time_field);
  for (std::uint32_t row = 0; row < block.rows.size(); ++row) {
    const Cell cell = column == nullptr ? Cell() : column->cells[row];
    const std::optional<Millis> time =
        is_blank(cell) ? spec.missing_time : spec.time_format.read(cell);
    if (!time) {
      block.reject(block.rows[row], describe_bad_time(cell, spec));
    } else if (!is_wanted(*time, spec.intervals)) {
      ++timed.thrown_away;
    } else {
      timed.rows.push_back(row);
      timed.times.push_back(*time);
      continue;
    }
    if (block.rows[row].flawed) block.unflag(block.rows[row]);
  }
  return timed;
}

Vector read_column(RecordBlock& block, const ColumnSource& source, Rows rows) {
  if (!source.field) return Vector::constant(source.type, std::int64_t{1}, rows.size());
  const CellColumn* column = block.find_column(*source.field);
  return source.type == kStringType ? read_strings(block, column, rows, source.list_order)
                                    : read_numbers(block, column, rows, source.type);
}

}  // namespace

struct RowSource::BlockRows {
  Batch batch;
  std::vector<std::pair<std::string, Vector>> discovered;
  RowCounts counts;
};

RowSource::RowSource(std::vector<InputFile> files, InputFormat format, const RowSpec& spec)
    : spec_(&spec), reader_(std::move(files), std::move(format), fields_used_by(spec)) {}

std::optional<SourceRows> RowSource::next(WorkerPool& pool, std::size_t bytes_max) {
  std::vector<BlockRows> blocks(pool.threads() * kBlocksPerThread);
  std::atomic<std::size_t> bytes = 0;
  ReadSummary summary =
      reader_.read(pool, blocks.size(), [&](std::size_t index, RecordBlock& block) {
        blocks[index] = convert(block);
        const std::size_t cells =
            (block.rows.size() * block.columns.size()) + block.list_items.size();
        return (bytes += block.heap->memory_bytes() + (cells * sizeof(std::string_view))) <
               bytes_max;
      });
  if (summary.blocks == 0) return std::nullopt;

  SourceRows rows{.counts = {.thrown_away = summary.blank,
                             .unparseable = summary.rejected,
                             .bytes = summary.bytes},
                  .problems = std::move(summary.problems)};
  for (BlockRows& block : blocks) {
    rows.counts += block.counts;
    if (block.batch.rows == 0) continue;
    add_discovered(block, rows);
    rows.batches.push_back(std::move(block.batch));
  }
  return rows;
}

RowSource::BlockRows RowSource::convert(RecordBlock& block) const {
  const TimedRows timed = read_times(block, *spec_);
  BlockRows converted{.batch = {.rows = timed.rows.size()},
                      .counts = {.thrown_away = timed.thrown_away}};
  if (timed.rows.empty()) return converted;

  const Rows rows = Rows::list(timed.rows);
  std::vector<Vector>& columns = converted.batch.columns;
  columns.push_back(Vector::flat(kTimestampType, rows.size()));
  std::ranges::copy(timed.times, columns[0].mutable_values<Millis>().begin());
  for (const ColumnSource& source : spec_->columns)
    columns.push_back(read_column(block, source, rows));
  for (const CellColumn& column : block.columns) {
    if (!spec_->discovers || spec_->not_discovered.contains(column.name)) continue;
    converted.discovered.emplace_back(column.name,
                                      read_strings(block, &column, rows, ListOrder::kSorted));
  }

  converted.counts.processed_with_error = std::ranges::count_if(block.rows, &RecordPlace::flawed);
  converted.counts.processed = rows.size() - converted.counts.processed_with_error;
  return converted;
}

/// Blocks come here in order, so the order of the dimensions does not depend on the threads.
void RowSource::add_discovered(BlockRows& block, SourceRows& rows) {
  Batch& batch = block.batch;
  for (auto& [name, values] : block.discovered) {
    const std::size_t next_place = 1 + spec_->columns.size() + discovered_.size();
    const auto [known, is_new] = discovered_.try_emplace(name, next_place);
    if (is_new) {
      check_column_name(name);
      check_column_count(next_place + 1);
      rows.discovered.push_back(name);
    }
    const std::size_t place = known->second;
    if (place >= batch.columns.size())
      batch.columns.resize(place + 1, Vector::constant(kStringType, {}, batch.rows));
    batch.columns[place] = std::move(values);
  }
}

}  // namespace ogham
