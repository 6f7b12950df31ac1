#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ogham {

/// Some ids of a dictionary, as ranges: the strings that pass a comparison are one range.
class IdSet {
 public:
  struct Range {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
  };

  /// None of the ids below `id_count`.
  explicit IdSet(std::size_t id_count) : id_count_(static_cast<std::uint32_t>(id_count)) {}

  /// Ranges must be added in ascending order.
  void add(std::uint32_t first, std::uint32_t end);

  /// Ascending, apart and not empty.
  std::span<const Range> ranges() const { return ranges_; }
  std::uint32_t id_count() const { return id_count_; }
  std::uint64_t size() const;

  IdSet complement() const;
  IdSet intersect(const IdSet& other) const;
  IdSet unite(const IdSet& other) const;

  /// 1 for each id in the set and 0 for each other.
  std::vector<std::uint8_t> flags() const;

 private:
  std::uint32_t id_count_;
  std::vector<Range> ranges_;
};

}  // namespace ogham
