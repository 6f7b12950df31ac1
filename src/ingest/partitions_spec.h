#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "vector/type.h"

namespace ogham {

/// Druid's partitionsSpec. The most rows in a segment are in SinkSpec.
struct PartitionsSpec {
  enum class Kind : std::uint8_t { kDynamic, kHashed, kRange };

  Kind kind = Kind::kDynamic;
  std::vector<Field> dimensions;         // None to hash the time and every dimension.
  std::optional<std::uint32_t> buckets;  // Empty if `target_rows` decides.
  std::uint64_t target_rows = 5'000'000;
};

}  // namespace ogham
