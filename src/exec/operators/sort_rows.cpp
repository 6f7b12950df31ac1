#include "exec/operators/sort_rows.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <ranges>
#include <utility>

#include "exec/memory_policy.h"
#include "exec/operators/compare_rows.h"
#include "exec/operators/sorting.h"
#include "exec/spill/spilled_rows.h"
#include "exec/table.h"
#include "exec/waves.h"

namespace ogham {
namespace {

constexpr std::size_t kRunsPerMergeMax = 32;

Table collect_run(BatchStream& input, std::span<const Type> types, const QueryContext& context) {
  return collect_some(input, types, {.extra_row_bytes = kSortBytesPerRow, .keeps_ids = true},
                      context);
}

Batches in_order(Table table, std::vector<SortKey> keys, std::size_t limit, std::size_t batch_rows,
                 QueryContext context) {
  for (const SortKey key : keys) {
    Vector& column = table.rows.columns[key.column];
    if (!column.dictionary()) continue;
    const std::size_t view_bytes = column.size() * sizeof(std::string_view);
    hold_or_spill(table.memory, table.memory.bytes() + view_bytes, context);  // There is room.
    column = column.flatten();
  }
  const std::vector<std::uint32_t> order = sorted_order(table.rows, keys, limit, context);
  const auto pieces = std::span(order) | std::views::chunk(batch_rows);
  WaveSize size(context);
  const MakeBatch take_piece = [&](std::size_t piece, std::size_t /*worker*/) {
    return table.rows.take(Rows::list(pieces[piece]));
  };
  co_yield std::ranges::elements_of(make_in_waves(pieces.size(), take_piece, size, context));
}

/// Merges sorted runs, with a batch of each in memory. Of rows that tie, an earlier run's go first.
class RunMerge {
 public:
  RunMerge(std::span<const SpilledRows> runs, std::vector<SortKey> keys,
           const QueryContext& context)
      : keys_(std::move(keys)), context_(context), memory_(context.memory), cursors_(runs.size()) {
    for (std::uint32_t run = 0; run < runs.size(); ++run) {
      cursors_[run].run = runs[run].read(context.cancellation);
      if (refill(cursors_[run])) push(run);
    }
  }

  /// At most `rows_max` rows, and none at the end.
  Batch next(std::size_t rows_max) {
    std::vector<std::uint32_t> sources;
    while (!heap_.empty() && sources.size() < rows_max) {
      const std::uint32_t run = pop();
      sources.push_back(run);
      if (++cursors_[run].next == cursors_[run].rows.rows) break;
      push(run);
    }
    if (sources.empty()) return {};
    Cursor& last = cursors_[sources.back()];
    const std::uint32_t last_run = sources.back();
    Batch rows = take(std::move(sources));
    if (last.next == last.rows.rows && refill(last)) push(last_run);
    return rows;
  }

 private:
  struct Cursor {
    Stream run;
    Batch rows;
    std::uint32_t taken = 0;  // Up to here, rows have gone out.
    std::uint32_t next = 0;   // Up to here, they have been chosen.
  };

  auto comes_later() const {
    return [this](std::uint32_t a, std::uint32_t b) {
      const int order = compare_rows(cursors_[a].rows, cursors_[a].next, cursors_[b].rows,
                                     cursors_[b].next, keys_);
      return order != 0 ? order > 0 : a > b;
    };
  }

  void push(std::uint32_t run) {
    heap_.push_back(run);
    std::ranges::push_heap(heap_, comes_later());
  }

  std::uint32_t pop() {
    std::ranges::pop_heap(heap_, comes_later());
    const std::uint32_t run = heap_.back();
    heap_.pop_back();
    return run;
  }

  bool refill(Cursor& cursor) {
    held_bytes_ -= cursor.rows.memory_bytes();
    cursor.rows = cursor.run->next().value_or(Batch());
    cursor.taken = cursor.next = 0;
    held_bytes_ += cursor.rows.memory_bytes();
    hold_or_spill(memory_, held_bytes_, context_);  // It is less than a run took.
    return cursor.rows.rows > 0;
  }

  /// The rows that have been chosen, given the run of each.
  Batch take(std::vector<std::uint32_t> sources) {
    std::vector<Batch> shares;
    std::vector<std::uint32_t> places;
    std::uint32_t total = 0;
    for (Cursor& cursor : cursors_) {
      places.push_back(total);
      const std::uint32_t count = cursor.next - cursor.taken;
      if (count > 0) shares.push_back(cursor.rows.take(Rows::range(cursor.taken, count)));
      cursor.taken = cursor.next;
      total += count;
    }
    for (std::uint32_t& source : sources) source = places[source]++;
    return concatenate(shares).take(Rows::list(sources));
  }

  std::vector<SortKey> keys_;
  QueryContext context_;
  Reservation memory_;
  std::size_t held_bytes_ = 0;
  std::vector<Cursor> cursors_;
  std::vector<std::uint32_t> heap_;  // The runs that have rows left.
};

Batches merged(std::vector<SpilledRows> runs, std::vector<SortKey> keys, std::size_t batch_rows,
               QueryContext context) {
  RunMerge merge(runs, std::move(keys), context);
  for (Batch rows = merge.next(batch_rows); rows.rows > 0; rows = merge.next(batch_rows))
    co_yield std::move(rows);
}

SpilledRows write_run(Batches sorted, std::shared_ptr<SpillFile> file) {
  SpilledRows run(std::move(file));
  const Stream rows = stream_of(std::move(sorted));
  while (const std::optional<Batch> batch = rows->next()) run.add(*batch);
  return run;
}

/// Small enough that a merge takes half of the memory that the table did.
std::size_t run_batch_rows(const Table& table) {
  return std::clamp<std::size_t>(table.rows.rows / (2 * kRunsPerMergeMax), 1, kBatchRows);
}

}  // namespace

Batches sort_rows(Stream input, std::vector<Type> types, std::vector<SortKey> keys,
                  std::optional<std::uint64_t> rows_wanted, QueryContext context) {
  const std::size_t limit = rows_wanted.value_or(std::numeric_limits<std::size_t>::max());
  input = ready_to_collect(std::move(input), context);
  Table table = collect_run(*input, types, context);
  if (table.is_whole) {
    co_yield std::ranges::elements_of(in_order(std::move(table), keys, limit, kBatchRows, context));
    co_return;
  }

  std::vector<SpilledRows> runs;
  std::size_t batch_rows = 1;
  for (auto file = std::make_shared<SpillFile>(*context.spill); table.rows.rows > 0;) {
    const std::size_t own_batch_rows = run_batch_rows(table);
    batch_rows = std::max(batch_rows, own_batch_rows);
    runs.push_back(
        write_run(in_order(std::move(table), keys, limit, own_batch_rows, context), file));
    table = collect_run(*input, types, context);
  }
  input.reset();
  while (runs.size() > kRunsPerMergeMax) {
    const auto file = std::make_shared<SpillFile>(*context.spill);
    std::vector<SpilledRows> longer;
    for (const auto some : runs | std::views::chunk(kRunsPerMergeMax))
      longer.push_back(
          write_run(merged({some.begin(), some.end()}, keys, batch_rows, context), file));
    runs = std::move(longer);
  }
  co_yield std::ranges::elements_of(merged(std::move(runs), keys, kBatchRows, context));
}

}  // namespace ogham
