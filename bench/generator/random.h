#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <string_view>

#include <zlib.h>

namespace ogham::bench {

/// One step of SplitMix64.
inline std::uint64_t mix(std::uint64_t state) {
  std::uint64_t z = state + 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

/// Random numbers that depend only on the stream's name and the draw's number.
class RandomStream {
 public:
  explicit RandomStream(std::string_view name)
      : seed_(mix((std::uint64_t{42} << 32) |
                  crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size()))) {}

  /// From 0 up to 1.
  double fraction(std::uint64_t draw) const {
    return static_cast<double>(mix(draw + seed_) >> 11) * 0x1p-53;
  }

  std::uint64_t uniform(std::uint64_t draw, std::uint64_t count) const {
    return static_cast<std::uint64_t>(fraction(draw) * static_cast<double>(count));
  }

  /// A rank below `count`, 0 being the most frequent.
  std::uint64_t zipf(std::uint64_t draw, std::uint64_t count, double exponent) const {
    const auto end = static_cast<double>(count + 1);
    const double power = 1 - exponent;
    const double rank =
        power == 0 ? std::pow(end, fraction(draw))
                   : std::pow(1 + (fraction(draw) * (std::pow(end, power) - 1)), 1 / power);
    return static_cast<std::uint64_t>(rank) - 1;
  }

  std::uint64_t lognormal(std::uint64_t draw, double median, double sigma) const {
    const double normal = std::sqrt(-2 * std::log(1 - fraction(2 * draw))) *
                          std::cos(2 * std::numbers::pi * fraction((2 * draw) + 1));
    return static_cast<std::uint64_t>(median * std::exp(sigma * normal)) + 1;
  }

  struct Choice {
    std::string_view value;
    double share = 0;
  };

  std::string_view choose(std::uint64_t draw, std::span<const Choice> choices) const {
    double rest = fraction(draw);
    for (const Choice& choice : choices) {
      rest -= choice.share;
      if (rest < 0) return choice.value;
    }
    return choices.back().value;
  }

 private:
  std::uint64_t seed_;
};

}  // namespace ogham::bench
