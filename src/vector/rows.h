#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ogham {

/// A selection of row numbers: a range, or a view of a list that someone else holds.
class Rows {
 public:
  static Rows range(std::size_t first, std::size_t count) { return {nullptr, first, count}; }
  static Rows list(std::span<const std::uint32_t> rows) { return {rows.data(), 0, rows.size()}; }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool is_range() const { return list_ == nullptr; }

  std::uint32_t operator[](std::size_t index) const {
    return is_range() ? static_cast<std::uint32_t>(first_ + index) : list_[index];
  }

  /// Only for a list.
  std::span<const std::uint32_t> numbers() const { return {list_, size_}; }

  Rows slice(std::size_t offset, std::size_t count) const {
    return is_range() ? range(first_ + offset, count) : Rows(list_ + offset, 0, count);
  }

 private:
  Rows(const std::uint32_t* list, std::size_t first, std::size_t size)
      : list_(list), first_(first), size_(size) {}

  const std::uint32_t* list_;
  std::size_t first_;
  std::size_t size_;
};

}  // namespace ogham
