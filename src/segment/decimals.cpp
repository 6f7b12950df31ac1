#include "segment/decimals.h"

#include <bit>
#include <cmath>
#include <cstddef>

#include "vector/vectorised.h"

namespace ogham {
namespace {

// Adding this rounds a small double to an integer, which then lies in the sum's low bits. That
// converts in both directions with instructions that vectorise on any processor.
constexpr double kRounder = 0x1.8p52;
constexpr auto kRounderBits = std::bit_cast<std::uint64_t>(kRounder);

double power_of_ten(unsigned places) {
  double power = 1;
  for (; places > 0; --places) power *= 10;
  return power;
}

double to_double(std::int64_t scaled) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(scaled) + kRounderBits) - kRounder;
}

/// Scales values up to the first that would not come back exactly, and returns how many did.
template <typename Precision>
std::size_t scale_while_exact(std::span<const double> values, double power,
                              std::span<std::int64_t> scaled) {
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double product = values[row] * power;
    if (!std::isless(std::abs(product), static_cast<double>(kScaledMax))) return row;
    scaled[row] =
        static_cast<std::int64_t>(std::bit_cast<std::uint64_t>(product + kRounder) - kRounderBits);
    const auto restored =
        static_cast<double>(static_cast<Precision>(to_double(scaled[row]) / power));
    if (std::bit_cast<std::uint64_t>(restored) != std::bit_cast<std::uint64_t>(values[row])) {
      return row;
    }
  }
  return values.size();
}

OGHAM_VECTORISED void divide_all(std::span<const std::int64_t> scaled, double power,
                                 std::span<double> values) {
  for (std::size_t row = 0; row < scaled.size(); ++row)
    values[row] = to_double(scaled[row]) / power;
}

}  // namespace

std::optional<unsigned> scale_decimals(Type type, std::span<const double> values,
                                       std::span<std::int64_t> scaled) {
  const auto scale = type == kFloatType ? scale_while_exact<float> : scale_while_exact<double>;
  std::size_t hardest = 0;
  for (unsigned places = 0; places <= kDecimalPlacesMax; ++places) {
    // Starting with the value that failed last time saves a pass that it would only end again.
    const double power = power_of_ten(places);
    if (hardest > 0 && scale(values.subspan(hardest, 1), power, scaled) == 0) continue;
    hardest = scale(values, power, scaled);
    if (hardest == values.size()) return places;
  }
  return std::nullopt;
}

void unscale_decimals(Type type, unsigned places, std::span<const std::int64_t> scaled,
                      std::span<double> values) {
  divide_all(scaled, power_of_ten(places), values);
  if (type != kFloatType) return;
  for (double& value : values) value = static_cast<float>(value);
}

}  // namespace ogham
