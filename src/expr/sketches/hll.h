#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>

#include "expr/sketches/defaults.h"
#include "expr/sketches/sketch.h"

namespace ogham {

/// How many bits a register takes in a sketch's bytes. The numbers are the format's.
enum class HllWidth : std::uint8_t { k4, k6, k8 };

/// DataSketches' HLL sketch. The library's own class hashes each value as it is added, and its
/// estimate depends on their order. This one takes hashes, so a dictionary is hashed once, and its
/// bytes depend only on the set of values. The library estimates, and packs the registers.
class Hll {
 public:
  static constexpr int kLgKMin = 4;
  static constexpr int kLgKMax = 21;

  explicit Hll(int lg_k = sketch_defaults::kHllLgK, HllWidth width = HllWidth::k4)
      : lg_k_(static_cast<std::uint8_t>(lg_k)), width_(width) {}

  /// Throws kInvalidInput, as merge() does.
  static Hll read(std::string_view bytes);

  /// What add() takes for a value: a register's number below, and what it must at least hold above.
  static std::int64_t coupon_of(std::string_view value);

  void add(std::int64_t coupon) {
    if (registers_.empty()) {
      add_to_few(static_cast<std::uint32_t>(coupon));
    } else {
      raise(static_cast<std::uint32_t>(coupon));
    }
  }

  /// Takes the other's precision, if that is lower.
  void merge(std::string_view bytes);

  std::string bytes() const;
  /// The same sketch in the form that is quickest to write and to merge.
  std::string state() const;

  double estimate() const;
  Estimate bounds(int deviations) const;
  std::string summary() const;
  std::size_t memory_bytes() const;

 private:
  static constexpr int kSlotBits = 26;

  void raise(std::uint32_t coupon) {
    std::uint8_t& held = registers_[coupon & (registers_.size() - 1)];
    held = std::max(held, static_cast<std::uint8_t>(coupon >> kSlotBits));
  }

  void add_to_few(std::uint32_t coupon);
  void use_registers(std::uint8_t lg_k);
  void read_registers(std::string_view bytes);
  std::string coupons_as_bytes() const;
  std::string registers_as_bytes() const;

  std::uint8_t lg_k_;
  HllWidth width_;
  boost::unordered_flat_set<std::uint32_t> coupons_;  // Until there are registers.
  std::vector<std::uint8_t> registers_;
  /// The closer estimate that a sketch from elsewhere has until it is merged.
  std::optional<double> running_estimate_;
};

}  // namespace ogham
