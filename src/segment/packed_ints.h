#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "vector/rows.h"

namespace ogham {

/// The smallest and largest of some integers.
struct Bounds {
  std::int64_t min = 0;
  std::int64_t max = 0;

  bool operator==(const Bounds&) const = default;
};

/// Encodes integers as PackedInts reads them.
std::string pack_ints(std::span<const std::int64_t> values);
std::string pack_ints(std::span<const std::uint32_t> values);

/// Integers in bit-packed blocks, each with its minimum and maximum, read in place and at random.
/// A view of bytes that must outlive it; they need no alignment. Thread-safe.
class PackedInts {
 public:
  static constexpr std::size_t kBlockRows = 2048;

  PackedInts() = default;
  /// Throws kCorrupt unless every block lies within `bytes`.
  explicit PackedInts(std::string_view bytes);

  std::size_t size() const { return size_; }
  Bounds bounds() const { return bounds_; }

  std::int64_t at(std::size_t row) const;

  /// Fills `out` with the values at `rows`, which must not descend.
  void read(Rows rows, std::span<std::int64_t> out) const;
  /// The same, for values that fit 32 bits.
  void read(Rows rows, std::span<std::uint32_t> out) const;

  /// For ascending values: the first row whose value is at least `value`, or size().
  std::size_t lower_bound(std::int64_t value) const;

  // Filters. Bit i of `mask` stands for row `first_row + i`, and is cleared unless that row's value
  // passes. `first_row` is a multiple of kBlockRows, and no bit past the last row is set.

  /// Passes values within `range`, or with `outside` the others.
  void keep_range(Bounds range, bool outside, std::size_t first_row,
                  std::span<std::uint64_t> mask) const;
  /// Passes a value v if `passes[v]` is 1. The values must be from 0 to below its size.
  void keep_listed(std::span<const std::uint8_t> passes, std::size_t first_row,
                   std::span<std::uint64_t> mask) const;

 private:
  class Block;
  Block block(std::size_t index) const;
  template <typename T>
  void read_range(std::size_t first, std::span<T> out) const;
  template <typename Unpacked, typename T>
  void pick_from_runs(std::span<const std::uint32_t> rows, std::span<T> out) const;
  template <typename T>
  void read_into(Rows rows, std::span<T> out) const;
  template <typename Keep>
  void for_each_masked_block(std::size_t first_row, std::span<std::uint64_t> mask,
                             const Keep& keep) const;

  const char* bytes_ = nullptr;
  std::size_t size_ = 0;
  Bounds bounds_;
};

}  // namespace ogham
