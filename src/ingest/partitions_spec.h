#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "timeline/partitioning.h"
#include "vector/type.h"

namespace ogham {

/// Druid's partitionsSpec. The most rows in a segment are in SinkSpec.
struct PartitionsSpec {
  enum class Kind : std::uint8_t { kDynamic, kHashed, kRange };

  Kind kind = Kind::kDynamic;
  std::vector<Field> dimensions;         // None to hash the time and every dimension.
  std::optional<std::uint32_t> buckets;  // Empty if `target_rows` decides.
  std::uint64_t target_rows = 5'000'000;
  /// For dynamic partitions of rows that are known to lie in one bucket or range.
  std::shared_ptr<const Partitioning> label;
};

}  // namespace ogham
