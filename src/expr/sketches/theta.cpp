#include "expr/sketches/theta.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include <theta_a_not_b.hpp>
#include <theta_intersection.hpp>
#include <theta_sketch.hpp>

namespace ogham {
namespace {

using Compact = datasketches::compact_theta_sketch;

constexpr std::string_view kFamily = "theta";
constexpr std::uint64_t kThetaMax = datasketches::theta_constants::MAX_THETA;

Compact make_compact(std::uint64_t theta, std::vector<std::uint64_t> ascending) {
  const bool is_empty = ascending.empty() && theta == kThetaMax;
  return {is_empty, true, compute_seed_hash(datasketches::DEFAULT_SEED), theta,
          std::move(ascending)};
}

/// The library reads a compressed sketch's counts without checking them.
void check_compressed(std::string_view bytes) {
  const auto byte = [bytes](std::size_t place) -> std::uint64_t {
    return place < bytes.size() ? static_cast<std::uint8_t>(bytes[place]) : 0;
  };
  const std::uint64_t entry_bits = byte(3);
  const std::uint64_t count_bytes = byte(4);
  if (entry_bits == 0 || entry_bits > 63 || count_bytes > sizeof(std::uint32_t)) {
    fail_not_a_sketch(kFamily, "its sizes are out of range");
  }
  const std::size_t count_start = byte(0) > 1 ? 16 : 8;
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < count_bytes; ++i) count |= byte(count_start + i) << (8 * i);
  if (count * entry_bits > bytes.size() * 8) fail_not_a_sketch(kFamily, "they end too soon");
}

Compact read_compact(std::string_view bytes) {
  if (bytes.empty()) return make_compact(kThetaMax, {});
  // The library reads whole words, and some of the first three before it looks at the size.
  std::vector<std::uint64_t> words((bytes.size() / sizeof(std::uint64_t)) + 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (bytes.size() > 1 && bytes[1] == Compact::COMPRESSED_SERIAL_VERSION) check_compressed(bytes);
  Compact sketch =
      read_sketch(kFamily, [&] { return Compact::deserialize(words.data(), bytes.size()); });
  const std::uint64_t theta = sketch.get_theta64();
  bool is_valid = theta != 0 && theta <= kThetaMax;
  for (const std::uint64_t hash : sketch) is_valid &= hash != 0 && hash < theta;
  if (!is_valid) fail_not_a_sketch(kFamily, "a hash is out of range");
  return sketch;
}

}  // namespace

std::int64_t Theta::hash_of(std::string_view value) {
  return static_cast<std::int64_t>(
      datasketches::compute_hash(value.data(), value.size(), datasketches::DEFAULT_SEED));
}

void Theta::insert(std::int64_t hash) {
  hashes_.insert(hash);
  if (hashes_.size() >= size_ + (size_ / 2)) trim();
}

void Theta::trim() {
  if (hashes_.size() > size_) {
    std::vector<std::int64_t> all(hashes_.begin(), hashes_.end());
    const auto first_beyond = all.begin() + static_cast<std::ptrdiff_t>(size_);
    std::ranges::nth_element(all, first_beyond);
    theta_ = std::min(theta_, *first_beyond);
  }
  boost::unordered::erase_if(hashes_, [this](std::int64_t hash) { return hash >= theta_; });
}

void Theta::merge(std::string_view bytes) {
  const Compact other = read_compact(bytes);
  if (other.is_empty()) return;
  theta_ = std::min(theta_, static_cast<std::int64_t>(other.get_theta64()));
  for (const std::uint64_t hash : other) add(static_cast<std::int64_t>(hash));
}

std::string Theta::bytes() {
  trim();
  std::vector<std::uint64_t> ascending(hashes_.begin(), hashes_.end());
  std::ranges::sort(ascending);
  return as_bytes(make_compact(theta_, std::move(ascending)).serialize());
}

double Theta::estimate() {
  trim();
  const double share = static_cast<double>(theta_) / static_cast<double>(kThetaMax);
  return static_cast<double>(hashes_.size()) / share;
}

Estimate theta_bounds(std::string_view sketch, int deviations) {
  const Compact compact = read_compact(sketch);
  return {.value = compact.get_estimate(),
          .low = compact.get_lower_bound(deviations),
          .high = compact.get_upper_bound(deviations)};
}

std::string theta_summary(std::string_view sketch) {
  return read_compact(sketch).to_string();
}

std::string theta_intersection(std::span<const std::string_view> sketches) {
  datasketches::theta_intersection common;
  for (const std::string_view bytes : sketches) {
    const Compact sketch = read_compact(bytes);
    read_sketch(kFamily, [&] { common.update(sketch); });  // It finds hashes that repeat.
  }
  return as_bytes(common.get_result().serialize());
}

std::string theta_difference(std::span<const std::string_view> sketches) {
  Compact rest = read_compact(sketches.front());
  for (const std::string_view bytes : sketches.subspan(1)) {
    rest = datasketches::theta_a_not_b().compute(rest, read_compact(bytes));
  }
  return as_bytes(rest.serialize());
}

}  // namespace ogham
