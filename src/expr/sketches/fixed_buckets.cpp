#include "expr/sketches/fixed_buckets.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace ogham {

void FixedBuckets::add(double value) {
  const bool is_within = value >= layout_.low && value < layout_.high;
  if (std::isnan(value) || (!is_within && !layout_.clips)) return;
  counts_.resize(layout_.buckets);
  const auto last = static_cast<double>(layout_.buckets - 1);
  ++counts_[static_cast<std::size_t>(std::clamp((value - layout_.low) / width(), 0.0, last))];
}

void FixedBuckets::merge(std::string_view state) {
  const auto other = deserialise<std::vector<std::uint64_t>>(state);
  if (other.empty()) return;
  counts_.resize(layout_.buckets);
  std::ranges::transform(counts_, other, counts_.begin(), std::plus());
}

double FixedBuckets::quantile(double fraction) const {
  const double wanted = fraction * std::ranges::fold_left(counts_, 0.0, std::plus());
  double below = 0;
  for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) {
    const auto count = static_cast<double>(counts_[bucket]);
    if (count > 0 && below + count >= wanted) {
      return layout_.low + (width() * (static_cast<double>(bucket) + ((wanted - below) / count)));
    }
    below += count;
  }
  return 0;
}

}  // namespace ogham
