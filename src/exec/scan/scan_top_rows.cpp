#include <algorithm>
#include <deque>
#include <optional>

#include "base/stopwatch.h"
#include "exec/operators/top_rows.h"
#include "exec/scan/outputs.h"
#include "exec/scan/projection.h"

namespace ogham {
namespace {

/// Finds the first rows among the morsels that one worker is given.
class TopWorker {
 public:
  TopWorker(Scan& scan, std::span<const ScanExpr> exprs, bool by_time, FragmentStats& stats)
      : scan_(scan),
        exprs_(exprs),
        output_(std::get<RowsOutput>(scan.fragment().output)),
        by_time_(by_time),
        stats_(stats),
        top_(output_.order, output_.limit.value_or(0), scan.context()) {}

  void add(const Morsel& morsel) {
    if (is_out_of_reach(morsel.segment, Rows::range(morsel.rows.first, morsel.rows.size()))) return;
    const Rows rows = scan_.select(morsel, selection_, stats_);
    if (rows.empty()) return;
    if (!projection_ || projection_->segment() != morsel.segment) {
      projection_.emplace(exprs_, scan_, morsel.segment, stats_);
    }

    // In order of time, the first few rows usually put all the others out of reach.
    const std::size_t step =
        by_time_ ? std::clamp<std::size_t>(output_.limit.value_or(0), 64, kBatchRows) : kBatchRows;
    const bool backwards = by_time_ && output_.order[0].descending;
    for (std::size_t done = 0; done < rows.size(); done += step) {
      const std::size_t count = std::min(step, rows.size() - done);
      const Rows piece = rows.slice(backwards ? rows.size() - done - count : done, count);
      if (is_out_of_reach(morsel.segment, piece)) return;
      add_piece(*projection_, piece);
    }
  }

  Batch finish() { return top_.finish(); }

 private:
  bool is_out_of_reach(std::size_t segment, Rows rows) const {
    if (!by_time_) return false;
    const std::uint32_t best_row = rows[output_.order[0].descending ? rows.size() - 1 : 0];
    const Vector best = Vector::constant(kTimestampType, scan_.times(segment).at(best_row), 1);
    return top_.candidates(best).empty();
  }

  void add_piece(const Projection& projection, Rows rows) {
    scan_.context().cancellation.check();
    Stopwatch stopwatch;
    std::vector<std::uint32_t> candidates =
        top_.candidates(projection.evaluate_column(output_.order[0].column, rows));
    for (std::uint32_t& row : candidates) row = rows[row];
    Batch batch = candidates.empty() ? Batch() : projection.evaluate(Rows::list(candidates));
    stats_.read_nanos += stopwatch.lap();
    top_.add(std::move(batch));
    stats_.output_nanos += stopwatch.lap();
  }

  Scan& scan_;
  std::span<const ScanExpr> exprs_;
  const RowsOutput& output_;
  bool by_time_;
  FragmentStats& stats_;
  TopRows top_;
  Selection selection_;
  std::optional<Projection> projection_;
};

/// The morsels whose rows are likeliest to come first, first.
std::vector<Morsel> order_by_time(const Scan& scan, bool descending) {
  std::vector<std::pair<Millis, std::size_t>> ranked;
  for (const Morsel& morsel : scan.morsels()) {
    const PackedInts& times = scan.times(morsel.segment);
    ranked.emplace_back(descending ? -times.at(morsel.rows.end - 1) : times.at(morsel.rows.first),
                        ranked.size());
  }
  std::ranges::sort(ranked);
  std::vector<Morsel> morsels;
  morsels.reserve(ranked.size());
  for (const auto& [rank, index] : ranked) morsels.push_back(scan.morsels()[index]);
  return morsels;
}

}  // namespace

Pieces scan_top_rows(Scan& scan, std::span<FragmentStats> stats) {
  const auto& output = std::get<RowsOutput>(scan.fragment().output);
  const std::vector<ScanExpr> exprs = prepare_exprs(output.columns, scan);
  const Expr& leading = output.columns[output.order[0].column];
  const bool by_time =
      leading.is_column() && scan.fragment().columns[leading.column].name == kTimeColumn;

  std::deque<TopWorker> workers;
  for (FragmentStats& own : stats) workers.emplace_back(scan, exprs, by_time, own);
  if (by_time) {
    const std::vector<Morsel> morsels = order_by_time(scan, output.order[0].descending);
    scan.context().workers.run(morsels.size(), [&](std::size_t index, std::size_t worker) {
      workers[worker].add(morsels[index]);
    });
  } else {
    MorselQueue queue({scan.morsels().begin(), scan.morsels().end()}, workers.size());
    scan.context().workers.run(queue.size(), [&](std::size_t /*index*/, std::size_t worker) {
      workers[worker].add(queue.take(worker));
    });
  }

  const Stopwatch stopwatch;
  TopRows top(output.order, output.limit.value_or(0), scan.context());
  for (; !workers.empty(); workers.pop_front()) top.add(workers.front().finish());
  Batch rows = top.finish();
  stats[0].output_nanos += stopwatch.nanos();
  const Stream pieces = stream_of(in_pieces(std::move(rows)));
  while (std::optional<Batch> batch = pieces->next()) co_yield {.rows = std::move(*batch)};
}

}  // namespace ogham
