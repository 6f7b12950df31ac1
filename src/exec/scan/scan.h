#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "exec/fragment_runner.h"
#include "exec/scan/condition.h"
#include "exec/scan/row_filter.h"
#include "exec/scan/segment_columns.h"
#include "exec/scan/string_functions.h"

namespace ogham {

/// The unit of parallel work: some rows of one segment.
struct Morsel {
  std::size_t segment = 0;
  RowRange rows;
};

/// Room for the rows that pass in one morsel. For one thread at a time.
struct Selection {
  std::vector<std::uint64_t> mask;
  std::vector<std::uint32_t> numbers;
};

/// A fragment's segments, cut into morsels, and its filter. Thread-safe.
class Scan {
 public:
  /// `fragment` and `shared` outlive this. Segments with no rows in its intervals are left out.
  Scan(const Fragment& fragment, std::span<const SegmentSlice> slices, SharedDictionaries& shared,
       const QueryContext& context);

  const Fragment& fragment() const { return fragment_; }
  const QueryContext& context() const { return context_; }

  /// By segment, then by row.
  std::span<const Morsel> morsels() const { return morsels_; }

  std::size_t slice_count() const { return slice_count_; }
  std::size_t segment_count() const { return segments_.size(); }
  /// The segment's place among the slices that the scan was given.
  std::uint32_t slice_of(std::size_t segment) const { return segments_[segment].slice; }
  const SegmentColumns& columns(std::size_t segment) const { return segments_[segment].columns; }
  const PackedInts& times(std::size_t segment) const { return segments_[segment].times; }

  /// About how many rows of the segment will pass; 0 only if none can. The first call works out
  /// the segment's filter.
  std::uint64_t expected_rows(std::size_t segment, FragmentStats& stats);

  /// The rows of a morsel that pass, valid until `selection` is used again. Once for each morsel.
  Rows select(const Morsel& morsel, Selection& selection, FragmentStats& stats);

 private:
  struct SegmentScan {
    SegmentScan(std::shared_ptr<const Segment> source, const PackedInts& source_times,
                std::span<const Field> fields, RowRange rows, StringFunctions& functions)
        : segment(std::move(source)),
          times(source_times),
          columns(*segment, fields, rows, functions) {}

    std::shared_ptr<const Segment> segment;
    const PackedInts& times;
    SegmentColumns columns;
    std::uint32_t slice = 0;
    std::once_flag prepared;
    std::uint64_t expected_rows = 0;
    RowFilter filter;  // Empty if every row passes, or none.
    std::atomic<std::size_t> morsels_left = 0;
  };

  void add_segment(const SegmentSlice& slice, std::uint32_t place);
  void prepare(SegmentScan& segment, FragmentStats& stats) const;

  const Fragment& fragment_;
  QueryContext context_;
  Condition condition_;
  StringFunctions functions_;
  std::size_t slice_count_;
  std::deque<SegmentScan> segments_;
  std::vector<Morsel> morsels_;
};

/// Hands out morsels so that a worker stays with one segment, and so with one set of ids, until no
/// segment is left to start; it then helps with the one that has most left. Thread-safe.
class MorselQueue {
 public:
  /// `morsels` are in order of segment.
  MorselQueue(std::vector<Morsel> morsels, std::size_t workers);

  std::size_t size() const { return morsels_.size(); }

  /// To be called size() times in all.
  const Morsel& take(std::size_t worker);

 private:
  std::vector<Morsel> morsels_;
  std::mutex mutex_;
  std::size_t next_unstarted_ = 0;
  std::vector<std::span<const Morsel>> claimed_;  // By worker.
};

}  // namespace ogham
