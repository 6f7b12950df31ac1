#pragma once

#include <cstdint>
#include <string_view>

// Druid's settings for a sketch whose query or spec gives none.

namespace ogham::sketch_defaults {

constexpr int kHllLgK = 12;
constexpr std::string_view kHllType = "HLL_4";
constexpr std::string_view kHllTextEncoding = "utf16le";
constexpr std::int64_t kThetaSize = 16384;
constexpr std::int64_t kQuantilesK = 128;

}  // namespace ogham::sketch_defaults
