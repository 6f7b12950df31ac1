#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "vector/type.h"

// Most fractional data was once decimal text with few digits, such as a price. It packs well as
// integers over a power of ten, and dividing gives back the very same bits.

namespace ogham {

constexpr unsigned kDecimalPlacesMax = 18;
constexpr std::int64_t kScaledMax = std::int64_t{1} << 50;

/// Fills `scaled` and returns the number of decimal places, if unscale_decimals then restores every
/// value exactly. `type` is FLOAT or DOUBLE.
std::optional<unsigned> scale_decimals(Type type, std::span<const double> values,
                                       std::span<std::int64_t> scaled);

void unscale_decimals(Type type, unsigned places, std::span<const std::int64_t> scaled,
                      std::span<double> values);

}  // namespace ogham
