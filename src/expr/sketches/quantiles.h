#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "expr/sketches/defaults.h"
#include "expr/sketches/sketch.h"

namespace ogham {

/// DataSketches' classic quantiles sketch of doubles. It is exact below 2k values, and beyond that
/// keeps a random sample, so answers differ a little from run to run.
class Quantiles {
 public:
  static constexpr std::int64_t kKMin = 2;
  static constexpr std::int64_t kKMax = 32768;

  explicit Quantiles(std::uint16_t k = sketch_defaults::kQuantilesK);
  Quantiles(Quantiles&& other) noexcept;
  Quantiles& operator=(Quantiles&& other) noexcept;
  ~Quantiles();

  /// Throws kInvalidInput, as merge() does.
  static Quantiles read(std::string_view bytes);

  /// Ignores NaN.
  void add(double value) {
    if (std::isnan(value)) return;
    waiting_.push_back(value);
    if (waiting_.size() == kWaitingMax) absorb();
  }
  void merge(std::string_view bytes);

  std::string bytes();
  std::string state() { return bytes(); }

  std::uint64_t count() const;
  /// The least value that is not below this fraction of them. NaN if it is empty.
  double quantile(double fraction) const;
  /// The fraction of the values that are less. NaN if it is empty.
  double rank(double value) const;
  std::string summary();
  std::size_t memory_bytes() const;

 private:
  class Library;

  static constexpr std::size_t kWaitingMax = 4096;

  /// Brings the waiting values into the library's sketch, which it returns.
  Library& absorb() const;

  std::uint16_t k_;
  mutable std::unique_ptr<Library> library_;  // Made when needed, as many groups stay empty.
  mutable std::vector<double> waiting_;
};

/// Throws kInvalidInput unless it is from 0 to 1.
void check_fraction(double fraction);

}  // namespace ogham
