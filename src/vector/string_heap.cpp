#include "vector/string_heap.h"

#include <algorithm>

namespace ogham {

void StringHeap::add_page(std::size_t size_min) {
  // Pages double, so that a heap for one short string stays small.
  constexpr std::size_t kPageBytesMin = 256;
  constexpr std::size_t kPageBytesMax = std::size_t{1} << 20;
  const std::size_t size =
      std::max(size_min, std::clamp(memory_bytes_, kPageBytesMin, kPageBytesMax));
  pages_.push_back(std::make_unique_for_overwrite<char[]>(size));
  next_ = pages_.back().get();
  free_bytes_ = size;
  memory_bytes_ += size;
}

}  // namespace ogham
