#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/wire.h"

namespace ogham {

/// Counts values in buckets of equal width. Its state is never stored.
class FixedBuckets {
 public:
  static constexpr std::int64_t kBucketsMax = 1'000'000;

  struct Layout {
    std::size_t buckets = 0;
    double low = 0;
    double high = 0;
    bool clips = false;  // Values beyond the limits count in the end buckets, rather than in none.
  };

  explicit FixedBuckets(const Layout& layout) : layout_(layout) {}

  void add(double value);
  void merge(std::string_view state);
  std::string state() const { return serialise(counts_); }

  /// As if each bucket's values were spread evenly over it; 0 if there are none.
  double quantile(double fraction) const;
  std::size_t memory_bytes() const { return counts_.capacity() * sizeof(std::uint64_t); }

 private:
  double width() const {
    return (layout_.high - layout_.low) / static_cast<double>(layout_.buckets);
  }

  Layout layout_;
  std::vector<std::uint64_t> counts_;  // Empty until the first value.
};

}  // namespace ogham
