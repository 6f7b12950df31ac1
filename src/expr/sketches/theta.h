#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include <boost/unordered/unordered_flat_set.hpp>

#include "expr/sketches/sketch.h"

namespace ogham {

/// DataSketches' theta sketch: the smallest hashes of a set of values. Unlike the library's class
/// it takes hashes, so a dictionary is hashed once. Its bytes depend only on the set.
class Theta {
 public:
  static constexpr std::int64_t kSizeMin = 16;
  static constexpr std::int64_t kSizeMax = 1 << 26;

  explicit Theta(std::size_t size) : size_(size) {}

  static std::int64_t hash_of(std::string_view value);

  void add(std::int64_t hash) {
    if (hash < theta_ && hash != 0) insert(hash);
  }

  /// Whatever reads a sketch's bytes throws kInvalidInput if they are none.
  void merge(std::string_view bytes);

  std::string bytes();
  std::string state() { return bytes(); }
  double estimate();
  std::size_t memory_bytes() const { return hashes_.bucket_count() * (sizeof(std::uint64_t) + 1); }

 private:
  void insert(std::int64_t hash);
  /// Drops the hashes from theta up, after lowering it as far as the size requires.
  void trim();

  std::size_t size_;
  std::int64_t theta_ = std::numeric_limits<std::int64_t>::max();
  boost::unordered_flat_set<std::int64_t> hashes_;
};

Estimate theta_bounds(std::string_view sketch, int deviations);
std::string theta_summary(std::string_view sketch);
std::string theta_intersection(std::span<const std::string_view> sketches);
/// What is in the first and in none of the others.
std::string theta_difference(std::span<const std::string_view> sketches);

}  // namespace ogham
