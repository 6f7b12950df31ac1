#include "expr/sketches/hll.h"

#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <utility>

#include <hll.hpp>

namespace ogham {
namespace {

enum class Mode : std::uint8_t { kList, kSet, kRegisters };

/// How every sketch starts. Then come a list's coupons; a set's count and coupons; or Totals, the
/// registers, and as coupons those of them that four bits cannot hold.
struct Preamble {
  std::uint8_t words = 0;  // Of four bytes, before the coupons or the registers.
  std::uint8_t version = 1;
  std::uint8_t family = 7;
  std::uint8_t lg_k = 0;
  std::uint8_t lg_table = 0;  // Unless it is compact, the coupons are a table with 0 for none.
  std::uint8_t flags = 0;
  std::uint8_t count = 0;  // Of a list's coupons, or else what to add to registers of four bits.
  std::uint8_t mode_and_width = 0;

  Mode mode() const { return static_cast<Mode>(mode_and_width & 3); }
  HllWidth width() const { return static_cast<HllWidth>((mode_and_width >> 2) & 3); }
};

struct Totals {
  double running_estimate = 0;
  std::array<double, 2> inverse_powers = {};  // Of the registers below 32, and of the others.
  std::uint32_t registers_at_minimum = 0;
  std::uint32_t exceptions = 0;
};

constexpr std::uint8_t kEmpty = 4;
constexpr std::uint8_t kCompact = 8;
constexpr std::uint8_t kMerged = 16;
constexpr std::array<std::uint8_t, 3> kWordsByMode = {2, 3, 10};
constexpr std::size_t kListedMax = 7;
constexpr int kLgKOfSetsMin = 8;
constexpr std::uint8_t kRegisterMax = 63;
constexpr std::uint8_t kException = 15;

[[noreturn]] void fail_malformed(std::string_view why) {
  fail_not_a_sketch("HLL", why);
}

std::string_view take_bytes(std::string_view& rest, std::size_t size) {
  if (rest.size() < size) fail_malformed("they end too soon");
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

template <typename T>
T take(std::string_view& rest) {
  std::array<char, sizeof(T)> bytes;
  std::ranges::copy(take_bytes(rest, bytes.size()), bytes.begin());
  return std::bit_cast<T>(bytes);
}

template <typename T>
void put(const T& value, std::string& bytes) {
  bytes.append_range(std::bit_cast<std::array<char, sizeof value>>(value));
}

Preamble take_preamble(std::string_view& rest) {
  const auto head = take<Preamble>(rest);
  const bool is_known = head.version == Preamble().version && head.family == Preamble().family &&
                        head.mode() <= Mode::kRegisters && head.width() <= HllWidth::k8 &&
                        head.words == kWordsByMode[std::to_underlying(head.mode())];
  if (!is_known) fail_malformed("they start otherwise. Druid's own hyperUnique is not read");
  if (head.lg_k < Hll::kLgKMin || head.lg_k > Hll::kLgKMax || head.lg_table > Hll::kLgKMax + 1) {
    fail_malformed("its size is out of range");
  }
  return head;
}

template <typename Add>
void take_coupons(std::string_view& rest, const Preamble& head, std::size_t count, const Add& add) {
  if (count == 0) return;
  if ((head.flags & kCompact) == 0) count = std::size_t{1} << head.lg_table;
  for (; count > 0; --count) {
    if (const auto coupon = take<std::uint32_t>(rest); coupon != 0) add(coupon);
  }
}

Preamble make_preamble(Mode mode, std::uint8_t lg_k, HllWidth width) {
  return {.words = kWordsByMode[std::to_underlying(mode)],
          .lg_k = lg_k,
          .flags = kCompact,
          .mode_and_width = static_cast<std::uint8_t>(std::to_underlying(mode) |
                                                      (std::to_underlying(width) << 2))};
}

// The library trusts its input, so it only ever reads what this file has written.
datasketches::hll_sketch to_library(const std::string& state) {
  return datasketches::hll_sketch::deserialize(state.data(), state.size());
}

}  // namespace

std::int64_t Hll::coupon_of(std::string_view value) {
  HashState hash;
  MurmurHash3_x64_128(value.data(), value.size(), datasketches::DEFAULT_SEED, hash);
  const std::uint64_t least = std::min(std::countl_zero(hash.h2) + 1, int{kRegisterMax});
  return static_cast<std::int64_t>((least << kSlotBits) | (hash.h1 & ((1U << kSlotBits) - 1)));
}

Hll Hll::read(std::string_view bytes) {
  if (bytes.empty()) return Hll();
  std::string_view rest = bytes;
  const Preamble head = take_preamble(rest);
  Hll sketch(head.lg_k, head.width());
  sketch.merge(bytes);
  if (head.mode() == Mode::kRegisters && (head.flags & kMerged) == 0) {
    sketch.running_estimate_ = take<Totals>(rest).running_estimate;
  }
  return sketch;
}

void Hll::merge(std::string_view bytes) {
  if (bytes.empty()) return;
  running_estimate_.reset();
  std::string_view rest = bytes;
  const Preamble head = take_preamble(rest);
  if ((head.flags & kEmpty) != 0) return;
  if (head.mode() == Mode::kRegisters) {
    read_registers(bytes);
    return;
  }
  const std::size_t count = head.mode() == Mode::kList ? head.count : take<std::uint32_t>(rest);
  take_coupons(rest, head, count, [this](std::uint32_t coupon) { add(coupon); });
}

void Hll::read_registers(std::string_view bytes) {
  const Preamble head = take_preamble(bytes);
  const auto totals = take<Totals>(bytes);
  const std::size_t slots = std::size_t{1} << head.lg_k;
  const std::array sizes = {slots / 2, (slots * 3 / 4) + 1, slots};
  const std::string_view packed = take_bytes(bytes, sizes[std::to_underlying(head.width())]);
  const auto byte = [packed](std::size_t place) -> unsigned {
    return static_cast<std::uint8_t>(packed[place]);
  };

  use_registers(std::min(lg_k_, head.lg_k));
  const auto raise_all = [&](const auto& value_at) {
    const std::span<std::uint8_t> own = registers_;
    for (std::size_t first = 0; first < slots; first += own.size()) {
      for (std::size_t slot = 0; slot < own.size(); ++slot) {
        own[slot] = std::max<std::uint8_t>(own[slot], value_at(first + slot) & kRegisterMax);
      }
    }
  };
  if (head.width() == HllWidth::k8) {
    raise_all(byte);
  } else if (head.width() == HllWidth::k6) {
    raise_all([&](std::size_t slot) {
      const std::size_t bit = slot * 6;
      return (byte(bit / 8) | (byte((bit / 8) + 1) << 8)) >> (bit % 8);
    });
  } else {
    // An exception is at least what its four bits say.
    raise_all([&](std::size_t slot) {
      return head.count + ((byte(slot / 2) >> (4 * (slot % 2))) & kException);
    });
    take_coupons(bytes, head, totals.exceptions, [this](std::uint32_t coupon) { raise(coupon); });
  }
}

void Hll::add_to_few(std::uint32_t coupon) {
  coupons_.insert(coupon);
  const std::size_t most = lg_k_ < kLgKOfSetsMin ? kListedMax : std::size_t{3} << (lg_k_ - 5);
  if (coupons_.size() > most) use_registers(lg_k_);
}

void Hll::use_registers(std::uint8_t lg_k) {
  if (!registers_.empty() && lg_k == lg_k_) return;
  lg_k_ = lg_k;
  const auto finer = std::exchange(registers_, std::vector<std::uint8_t>(std::size_t{1} << lg_k));
  for (std::uint32_t slot = 0; slot < finer.size(); ++slot) {
    raise(slot | (std::uint32_t{finer[slot]} << kSlotBits));
  }
  for (const std::uint32_t coupon : std::exchange(coupons_, decltype(coupons_)())) raise(coupon);
}

std::string Hll::coupons_as_bytes() const {
  const auto count = static_cast<std::uint32_t>(coupons_.size());
  const bool is_list = count <= kListedMax;
  Preamble head = make_preamble(is_list ? Mode::kList : Mode::kSet, lg_k_, width_);
  if (count == 0) head.flags |= kEmpty;
  // A set's table has 32 places or more, and is at most three quarters full.
  head.lg_table = is_list ? 3 : std::max(5, std::bit_width((((4 * count) + 2) / 3) - 1));
  head.count = is_list ? count : 0;

  std::string bytes;
  put(head, bytes);
  if (!is_list) put(count, bytes);
  std::vector<std::uint32_t> sorted(coupons_.begin(), coupons_.end());
  std::ranges::sort(sorted);
  for (const std::uint32_t coupon : sorted) put(coupon, bytes);
  return bytes;
}

std::string Hll::registers_as_bytes() const {
  std::array<std::uint32_t, kRegisterMax + 1> counts = {};
  for (const std::uint8_t value : registers_) ++counts[value];
  Totals totals = {.running_estimate = running_estimate_.value_or(0),
                   .registers_at_minimum = counts[0]};
  for (int value = 0; value <= kRegisterMax; ++value) {
    totals.inverse_powers[value / 32] += std::ldexp(counts[value], -value);
  }
  Preamble head = make_preamble(Mode::kRegisters, lg_k_, HllWidth::k8);
  if (!running_estimate_) head.flags |= kMerged;

  std::string bytes;
  put(head, bytes);
  put(totals, bytes);
  bytes.append_range(registers_);
  return bytes;
}

std::string Hll::state() const {
  return registers_.empty() ? coupons_as_bytes() : registers_as_bytes();
}

std::string Hll::bytes() const {
  if (registers_.empty() || width_ == HllWidth::k8) return state();
  const datasketches::hll_sketch packed(
      to_library(state()), width_ == HllWidth::k4 ? datasketches::HLL_4 : datasketches::HLL_6);
  return as_bytes(packed.serialize_compact());
}

double Hll::estimate() const {
  return to_library(state()).get_estimate();
}

Estimate Hll::bounds(int deviations) const {
  const datasketches::hll_sketch sketch = to_library(state());
  return {.value = sketch.get_estimate(),
          .low = sketch.get_lower_bound(deviations),
          .high = sketch.get_upper_bound(deviations)};
}

std::string Hll::summary() const {
  return to_library(bytes()).to_string();
}

std::size_t Hll::memory_bytes() const {
  return registers_.capacity() + (coupons_.bucket_count() * (sizeof(std::uint32_t) + 1));
}

}  // namespace ogham
