#include "ingest/row_source.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "ingest/record_columns.h"

namespace ogham {
namespace {

// Enough that threads seldom wait for the last block, and few enough to stay in the shared cache.
constexpr std::size_t kBlocksPerThread = 16;

}  // namespace

struct RowSource::Converted {
  Batch batch;
  std::vector<std::pair<std::string, Vector>> discovered;
  RowCounts counts;
};

RowSource::RowSource(std::vector<InputFile> files, InputFormat format, const RowSpec& spec)
    : spec_(&spec), reader_(std::move(files), std::move(format), fields_used_by(spec)) {}

std::optional<SourceRows> RowSource::next(WorkerPool& pool, std::size_t bytes_max) {
  std::vector<Converted> blocks(pool.threads() * kBlocksPerThread);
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
  for (Converted& block : blocks) {
    rows.counts += block.counts;
    if (block.batch.rows == 0) continue;
    add_discovered(block, rows);
    rows.batches.push_back(std::move(block.batch));
  }
  return rows;
}

RowSource::Converted RowSource::convert(RecordBlock& block) const {
  const TimedRows timed = read_times(block, *spec_);
  Converted converted{
      .counts = {.thrown_away = timed.thrown_away.size() + timed.filtered_out.size()}};
  if (timed.rows.empty()) return converted;

  const Rows rows = Rows::list(timed.rows);
  converted.batch = read_named_columns(block, *spec_, timed);
  for (const CellColumn& column : block.columns) {
    if (!is_discovered(column, *spec_)) continue;
    converted.discovered.emplace_back(column.name, read_discovered(block, column, rows, *spec_));
  }

  converted.counts.processed_with_error = std::ranges::count_if(block.rows, &RecordPlace::flawed);
  converted.counts.processed = rows.size() - converted.counts.processed_with_error;
  return converted;
}

/// Blocks come here in order, so the order of the dimensions does not depend on the threads.
void RowSource::add_discovered(Converted& block, SourceRows& rows) {
  Batch& batch = block.batch;
  for (auto& [name, values] : block.discovered) {
    const std::size_t next_place =
        1 + spec_->dimensions.size() + spec_->metrics.size() + discovered_.size();
    const auto [known, is_new] = discovered_.try_emplace(name, next_place);
    if (is_new) {
      check_column_name(name);
      check_column_count(next_place + 1);
      rows.discovered.push_back(name);
    }
    const std::size_t place = known->second;
    if (place >= batch.columns.size())
      batch.columns.resize(place + 1, Vector::constant(kNarrowestType, {}, batch.rows));
    batch.columns[place] = std::move(values);
  }
}

}  // namespace ogham
