#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/granularity.h"
#include "exec/scan/segment_columns.h"
#include "segment/packed_ints.h"

namespace ogham {

/// The time buckets that some rows fall in. Rows are sorted by time, so each bucket is a range of
/// them, and a row's bucket is known without reading its time.
class TimeBuckets {
 public:
  /// Nothing if there would be more than about `buckets_max`.
  static std::optional<TimeBuckets> find(const PackedInts& times, RowRange rows,
                                         const Granularity& granularity, std::uint64_t buckets_max);

  /// One time from each bucket.
  Vector sample_times() const;

  /// Sets the bucket number of each of `rows`, which ascend.
  void number(Rows rows, std::span<std::uint32_t> buckets) const;

 private:
  std::vector<Millis> first_times_;
  std::vector<std::uint32_t> end_rows_;
};

}  // namespace ogham
