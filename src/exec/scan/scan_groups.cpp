#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <optional>

#include "base/stopwatch.h"
#include "exec/group/aggregator.h"
#include "exec/group/group_merger.h"
#include "exec/memory_policy.h"
#include "exec/scan/merge_plan.h"
#include "exec/scan/outputs.h"
#include "exec/scan/projection.h"
#include "exec/scan/slice_groups.h"

namespace ogham {
namespace {

/// Rows are sorted by time, so such an aggregate needs only the first and last that pass.
bool wants_only_time_bounds(const AggregateStep& step, std::span<const Field> columns) {
  return step.keys.empty() && std::ranges::all_of(step.aggregates, [&](const AggregateCall& call) {
           return (call.function == "min" || call.function == "max") && !call.filter &&
                  call.args[0].is_column() && columns[call.args[0].column].name == kTimeColumn;
         });
}

/// Groups one worker's morsels by their segment's own ids, and hands the groups to the merger when
/// it moves on to another segment; or to `apart`, if there is one.
class GroupWorker {
 public:
  GroupWorker(Scan& scan, std::span<const ScanExpr> inputs, const MergePlan& plan,
              GroupMerger& merger, SliceGroups* apart, FragmentStats& stats)
      : scan_(scan),
        step_(std::get<AggregateStep>(scan.fragment().output)),
        inputs_(inputs),
        plan_(plan),
        merger_(merger),
        apart_(apart),
        stats_(stats),
        only_time_bounds_(wants_only_time_bounds(step_, scan.fragment().columns)),
        memory_(scan.context().memory) {}

  void add(const Morsel& morsel) {
    Rows rows = scan_.select(morsel, selection_, stats_);
    if (rows.empty()) return;
    if (!projection_ || projection_->segment() != morsel.segment) {
      flush();
      const Stopwatch stopwatch;
      projection_.emplace(inputs_, scan_, morsel.segment, stats_);
      stats_.read_nanos += stopwatch.nanos();
      passes_rows_on_ |= has_few_rows_per_id(*projection_);
    }
    const std::array<std::uint32_t, 2> ends = {rows[0], rows[rows.size() - 1]};
    if (only_time_bounds_) rows = Rows::list(ends);
    while (!rows.empty()) {
      scan_.context().cancellation.check();
      const std::size_t count = std::min(batch_rows(), rows.size());
      add_rows(*projection_, rows.slice(0, count));
      rows = rows.slice(count, rows.size() - count);
    }
  }

  void flush() {
    if (!aggregator_) return;
    const Stopwatch stopwatch;
    const Stream groups = stream_of(aggregator_->groups(AggregateForm::kStates, kMergeBatchRows));
    while (std::optional<Batch> states = groups->next()) {
      scan_.context().cancellation.check();
      stats_.partial_groups += states->rows;
      plan_.translate(*states);
      if (apart_ != nullptr) {
        apart_->add_states(grouped_segment_, std::move(*states));
      } else {
        merger_.add_states(std::move(*states));
      }
    }
    aggregator_.reset();
    memory_.resize(0);
    stats_.merge_nanos += stopwatch.nanos();
  }

 private:
  /// Whether a key has so many ids that the segment's groups would be nearly as many as its rows.
  bool has_few_rows_per_id(const Projection& projection) const {
    const std::uint64_t rows = scan_.expected_rows(projection.segment(), stats_);
    for (std::size_t key = 0; key < step_.keys.size(); ++key) {
      if (!plan_.domains()[key].dictionary) continue;
      const std::uint64_t ids = projection.domain(key).size().value_or(0);
      if (ids >= kHashedGroupsMax && 2 * ids > scan_.columns(projection.segment()).segment_rows() &&
          rows >= kHashedGroupsMax) {
        return true;
      }
    }
    return false;
  }

  std::size_t batch_rows() const {
    if (inputs_.empty()) return std::numeric_limits<std::size_t>::max();  // Only rows are counted.
    return passes_rows_on_ ? kMergeBatchRows : kBatchRows;
  }

  void add_rows(const Projection& projection, Rows rows) {
    Stopwatch stopwatch;
    Batch batch = projection.evaluate(rows);
    stats_.read_nanos += stopwatch.lap();
    if (passes_rows_on_) {
      if (apart_ != nullptr) apart_->give_up(projection.segment());
      stats_.partial_groups += batch.rows;
      plan_.translate(batch);
      merger_.add_rows(std::move(batch));
      stats_.merge_nanos += stopwatch.lap();
      return;
    }

    Aggregator& aggregator = aggregator_ ? *aggregator_ : start_aggregator(projection);
    aggregator.add_rows(std::move(batch));
    rows_grouped_ += rows.size();
    stats_.output_nanos += stopwatch.lap();
    const GroupTable& table = aggregator.table();
    const bool has_room = hold_or_spill(memory_, tally_.used_bytes(), scan_.context());
    if (!has_room || (!table.is_dense() && table.capacity() >= kHashedGroupsMax)) {
      // When nearly every row is its own group, grouping twice is wasted work.
      passes_rows_on_ = !table.is_dense() && table.capacity() * 3 > rows_grouped_ * 2;
      flush();
    }
  }

  Aggregator& start_aggregator(const Projection& projection) {
    std::vector<KeyDomain> domains;
    domains.reserve(step_.keys.size());
    for (std::size_t key = 0; key < step_.keys.size(); ++key)
      domains.push_back(projection.domain(key));
    grouped_segment_ = projection.segment();
    rows_grouped_ = 0;
    const std::uint64_t rows =
        std::min(scan_.expected_rows(projection.segment(), stats_), affordable_rows());
    return aggregator_.emplace(step_, std::move(domains), rows, tally_, /*may_repeat=*/true);
  }

  /// A table that expects more rows may have more slots than each worker has room for.
  std::uint64_t affordable_rows() const {
    constexpr std::size_t kBytesPerRowAndAggregate = 64;
    const QueryContext& context = scan_.context();
    if (!can_spill(context)) return std::numeric_limits<std::uint64_t>::max();
    return free_memory_bytes(context) / context.workers.threads() /
           (kBytesPerRowAndAggregate * (step_.aggregates.size() + 1));
  }

  Scan& scan_;
  const AggregateStep& step_;
  std::span<const ScanExpr> inputs_;
  const MergePlan& plan_;
  GroupMerger& merger_;
  SliceGroups* apart_;
  FragmentStats& stats_;
  bool only_time_bounds_;

  MemoryBudget tally_ = unlimited_budget();
  Reservation memory_;
  Selection selection_;
  std::optional<Projection> projection_;
  std::optional<Aggregator> aggregator_;
  std::size_t grouped_segment_ = 0;
  std::size_t rows_grouped_ = 0;
  bool passes_rows_on_ = false;
};

std::vector<std::uint64_t> prepare_segments(Scan& scan, std::span<FragmentStats> stats) {
  std::vector<std::uint64_t> expected_rows(scan.segment_count());
  scan.context().workers.run(expected_rows.size(), [&](std::size_t segment, std::size_t worker) {
    scan.context().cancellation.check();
    expected_rows[segment] = scan.expected_rows(segment, stats[worker]);
  });
  return expected_rows;
}

void group_morsels(Scan& scan, std::span<const std::uint64_t> expected_rows, const MergePlan& plan,
                   GroupMerger& merger, SliceGroups* apart, std::span<FragmentStats> stats) {
  const std::vector<ScanExpr> inputs =
      prepare_exprs(aggregate_inputs(std::get<AggregateStep>(scan.fragment().output)), scan);
  std::deque<GroupWorker> workers;
  for (FragmentStats& own : stats) workers.emplace_back(scan, inputs, plan, merger, apart, own);

  std::vector<Morsel> morsels;
  for (const Morsel& morsel : scan.morsels()) {
    if (expected_rows[morsel.segment] > 0) morsels.push_back(morsel);
  }
  MorselQueue queue(std::move(morsels), workers.size());
  WorkerPool& pool = scan.context().workers;
  pool.run(queue.size(), [&](std::size_t /*index*/, std::size_t worker) {
    workers[worker].add(queue.take(worker));
  });
  // With one morsel, only the caller's worker has run.
  pool.run(queue.size() > 1 ? workers.size() : 1,
           [&](std::size_t index, std::size_t /*worker*/) { workers[index].flush(); });
}

}  // namespace

Pieces scan_groups(Scan& scan, SharedDictionaries& shared, std::span<FragmentStats> stats) {
  const std::vector<std::uint64_t> expected_rows = prepare_segments(scan, stats);
  const Stopwatch stopwatch;
  const MergePlan plan(scan, expected_rows, shared);
  const auto& step = std::get<AggregateStep>(scan.fragment().output);
  GroupMerger merger(step, plan.domains(), plan.expected_groups(), scan.context());
  stats[0].merge_nanos += stopwatch.nanos();
  std::optional<SliceGroups> apart;
  if (plan.keeps_segments_apart()) apart.emplace(scan, merger);
  group_morsels(scan, expected_rows, plan, merger, apart ? &*apart : nullptr, stats);
  if (apart) {
    for (FragmentPiece& piece : apart->finish()) co_yield std::move(piece);
  }

  const bool finished = scan.fragment().finishes_aggregates && !apart;
  const Stream groups =
      stream_of(merger.groups(finished ? final_form(step) : AggregateForm::kStates));
  while (std::optional<Batch> batch = groups->next()) {
    co_yield {.rows = std::move(*batch), .finished = finished};
  }
}

}  // namespace ogham
