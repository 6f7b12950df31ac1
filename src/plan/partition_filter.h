#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "plan/fragment.h"
#include "timeline/partitioning.h"

namespace ogham {

/// Rules out segments by their partitioning. It understands =, IN, <, <=, >, >=, IS [NOT] NULL, AND
/// and OR on columns as they are stored, and assumes that anything else can pass. Made once for a
/// query, after which a segment costs a few comparisons. For one thread at a time.
class PartitionFilter {
 public:
  /// `fragment` must outlive this.
  explicit PartitionFilter(const Fragment& fragment);
  ~PartitionFilter();

  /// False only if no row of such a segment can pass the filter. Null, for a segment that was cut
  /// by row count, gives true.
  bool may_match(const Partitioning* partitioning);

 private:
  class Condition;

  /// The buckets that passing rows can be in, for one way of hashing.
  struct Buckets {
    std::vector<Field> dimensions;
    std::uint32_t count = 0;
    std::optional<std::vector<std::uint32_t>> wanted;  // Ascending; nothing stands for all.
  };

  const Condition& condition();
  std::optional<std::uint32_t> column_of(const Field& dimension) const;
  std::optional<std::vector<std::uint32_t>> find_buckets(const std::vector<Field>& dimensions,
                                                         std::uint32_t count);
  bool may_hold(const std::vector<Field>& dimensions, const HashBucket& share);
  bool may_hold(const std::vector<Field>& dimensions, const KeyRange& share);

  const Fragment* fragment_;
  std::unique_ptr<const Condition> condition_;  // Made for the first partitioned segment.
  std::vector<Buckets> buckets_;
};

}  // namespace ogham
