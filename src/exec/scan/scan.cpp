#include "exec/scan/scan.h"

#include <algorithm>

#include "base/stopwatch.h"
#include "exec/scan/filter_choice.h"
#include "exec/scan/segment_condition.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

// About a millisecond of heavy work, with a mask that stays in the first-level cache.
constexpr std::uint32_t kMorselRows = 64 * PackedInts::kBlockRows;

/// The part of `slice` from the first of `intervals` that meets it to the last. The filter deals
/// with any gaps between those.
Interval wanted_part(Interval slice, std::span<const Interval> intervals) {
  const auto first = std::ranges::upper_bound(intervals, slice.start, {}, &Interval::end);
  const auto end = std::ranges::lower_bound(intervals, slice.end, {}, &Interval::start);
  if (first >= end) return {};
  return slice.intersect({.start = first->start, .end = std::prev(end)->end});
}

}  // namespace

Scan::Scan(const Fragment& fragment, std::span<const SegmentSlice> slices,
           SharedDictionaries& shared, const QueryContext& context)
    : fragment_(fragment),
      context_(context),
      condition_(make_condition(fragment.filter, fragment.columns)),
      functions_(fragment, shared, context),
      slice_count_(slices.size()) {
  for (std::uint32_t place = 0; place < slices.size(); ++place) add_segment(slices[place], place);
}

void Scan::add_segment(const SegmentSlice& slice, std::uint32_t place) {
  const Interval wanted = wanted_part(slice.interval, fragment_.intervals);
  if (wanted.empty() || slice.segment->row_count() == 0) return;
  const PackedInts& times = *slice.segment->find_column(kTimeColumn)->packed();
  const RowRange rows = {.first = static_cast<std::uint32_t>(times.lower_bound(wanted.start)),
                         .end = static_cast<std::uint32_t>(times.lower_bound(wanted.end))};
  if (rows.first >= rows.end) return;

  SegmentScan& segment =
      segments_.emplace_back(slice.segment, times, fragment_.columns, rows, functions_);
  functions_.add_segment(*slice.segment);
  segment.slice = place;
  for (std::uint32_t first = rows.first; first < rows.end;) {
    const auto end = static_cast<std::uint32_t>(
        std::min<std::uint64_t>((std::uint64_t{first / kMorselRows} + 1) * kMorselRows, rows.end));
    morsels_.push_back({.segment = segments_.size() - 1, .rows = {.first = first, .end = end}});
    ++segment.morsels_left;
    first = end;
  }
}

void Scan::prepare(SegmentScan& segment, FragmentStats& stats) const {
  const Stopwatch stopwatch;
  const std::uint32_t rows = segment.columns.rows().size();
  const SegmentCondition condition = resolve_condition(condition_, segment.columns, context_);
  if (const auto* decided = std::get_if<SegmentCondition::Decided>(&condition.form)) {
    segment.expected_rows = decided->passes ? rows : 0;
  } else {
    segment.expected_rows = 1 + static_cast<std::uint64_t>(rows * condition.selectivity);
    segment.filter = choose_filter(condition, segment.columns, context_, stats);
  }
  ++(segment.expected_rows == 0 ? stats.segments_ruled_out : stats.segments_scanned);
  stats.filter_nanos += stopwatch.nanos();
}

std::uint64_t Scan::expected_rows(std::size_t segment, FragmentStats& stats) {
  SegmentScan& scan = segments_[segment];
  std::call_once(scan.prepared, [&] { prepare(scan, stats); });
  return scan.expected_rows;
}

Rows Scan::select(const Morsel& morsel, Selection& selection, FragmentStats& stats) {
  context_.cancellation.check();
  if (expected_rows(morsel.segment, stats) == 0) return Rows::range(0, 0);
  SegmentScan& segment = segments_[morsel.segment];
  Rows rows = Rows::range(morsel.rows.first, morsel.rows.size());
  stats.rows_in_intervals += rows.size();

  if (segment.filter) {
    const Stopwatch stopwatch;
    const auto base = static_cast<std::uint32_t>(morsel.rows.first / PackedInts::kBlockRows *
                                                 PackedInts::kBlockRows);
    selection.mask.assign(mask_words(morsel.rows.end - base), 0);
    set_bits(selection.mask, morsel.rows.first - base, morsel.rows.end - base);
    segment.filter(base, selection.mask);
    list_bits(selection.mask, base, selection.numbers);
    if (selection.numbers.size() < rows.size()) rows = Rows::list(selection.numbers);
    stats.filter_nanos += stopwatch.nanos();
  }
  if (--segment.morsels_left == 0) segment.filter = nullptr;  // Frees its bitmaps.
  stats.rows_matched += rows.size();
  return rows;
}

MorselQueue::MorselQueue(std::vector<Morsel> morsels, std::size_t workers)
    : morsels_(std::move(morsels)), claimed_(workers) {}

const Morsel& MorselQueue::take(std::size_t worker) {
  const std::scoped_lock lock(mutex_);
  std::span<const Morsel>& own = claimed_[worker];
  if (own.empty() && next_unstarted_ < morsels_.size()) {
    const std::span<const Morsel> rest = std::span(morsels_).subspan(next_unstarted_);
    own = {rest.begin(), std::ranges::upper_bound(rest, rest[0].segment, {}, &Morsel::segment)};
    next_unstarted_ += own.size();
  } else if (own.empty()) {
    std::span<const Morsel>& most = *std::ranges::max_element(claimed_, {}, std::ranges::size);
    own = most.subspan(most.size() / 2);
    most = most.first(most.size() / 2);
  }
  const Morsel& morsel = own.front();
  own = own.subspan(1);
  return morsel;
}

}  // namespace ogham
