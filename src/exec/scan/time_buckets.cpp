#include "exec/scan/time_buckets.h"

#include <algorithm>

namespace ogham {

std::optional<TimeBuckets> TimeBuckets::find(const PackedInts& times, RowRange rows,
                                             const Granularity& granularity,
                                             std::uint64_t buckets_max) {
  TimeBuckets buckets;
  const Millis last_time = times.at(rows.end - 1);
  for (std::uint32_t row = rows.first; row < rows.end;) {
    const Millis time = times.at(row);
    const Interval bucket = granularity.bucket(time);
    const auto buckets_left =
        static_cast<std::uint64_t>((last_time - time) / (bucket.end - bucket.start));
    if (buckets.end_rows_.size() + buckets_left > buckets_max) return std::nullopt;
    row = static_cast<std::uint32_t>(
        std::clamp<std::size_t>(times.lower_bound(bucket.end), row + 1, rows.end));
    buckets.first_times_.push_back(time);
    buckets.end_rows_.push_back(row);
  }
  return buckets;
}

Vector TimeBuckets::sample_times() const {
  Vector times = Vector::flat(kTimestampType, first_times_.size());
  std::ranges::copy(first_times_, times.mutable_values<std::int64_t>().begin());
  return times;
}

void TimeBuckets::number(Rows rows, std::span<std::uint32_t> buckets) const {
  auto end_row = end_rows_.begin();
  for (std::size_t done = 0; done < rows.size();) {
    end_row = std::upper_bound(end_row, end_rows_.end(), rows[done]);
    const std::size_t stop =
        rows.is_range()
            ? std::min<std::size_t>(*end_row - rows[0], rows.size())
            : static_cast<std::size_t>(std::ranges::lower_bound(rows.numbers(), *end_row) -
                                       rows.numbers().begin());
    std::ranges::fill(buckets.subspan(done, stop - done),
                      static_cast<std::uint32_t>(end_row - end_rows_.begin()));
    done = stop;
  }
}

}  // namespace ogham
