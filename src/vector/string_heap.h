#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

namespace ogham {

/// Holds the bytes of many strings, which never move and are freed together.
class StringHeap {
 public:
  /// Room for `size` bytes.
  char* allocate(std::size_t size) {
    if (size > free_bytes_) add_page(size);
    char* start = next_;
    next_ += size;
    free_bytes_ -= size;
    return start;
  }

  /// A copy of `text` that lives as long as this heap.
  std::string_view add(std::string_view text) {
    char* start = allocate(text.size());
    text.copy(start, text.size());
    return {start, text.size()};
  }

  std::size_t memory_bytes() const { return memory_bytes_; }

 private:
  void add_page(std::size_t size_min);

  std::vector<std::unique_ptr<char[]>> pages_;
  char* next_ = nullptr;
  std::size_t free_bytes_ = 0;
  std::size_t memory_bytes_ = 0;
};

}  // namespace ogham
