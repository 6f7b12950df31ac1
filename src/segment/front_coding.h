#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "vector/string_heap.h"

namespace ogham {

/// Encodes distinct strings, in byte order, as FrontCoded reads them.
std::string front_code(std::span<const std::string_view> sorted);

/// Sorted strings, each stored as what it adds to the start of the one before. A view of bytes
/// that must outlive it. Thread-safe; any call may throw kCorrupt.
class FrontCoded {
 public:
  /// Every so many strings, one is stored whole, so that reading can start there.
  static constexpr std::size_t kBucketSize = 16;

  FrontCoded() = default;
  FrontCoded(std::string_view bytes, std::size_t size);

  /// Sets `out[i]` to the string numbered `numbers[i]`, copied into `heap`. Any order will do;
  /// ascending is fastest.
  void decode(std::span<const std::uint32_t> numbers, StringHeap& heap,
              std::span<std::string_view> out) const;

  /// The number of the first string that is at least `text`, or the count of strings.
  std::size_t lower_bound(std::string_view text) const;

 private:
  class Cursor;

  std::size_t bucket_count() const { return (size_ + kBucketSize - 1) / kBucketSize; }
  /// The entries from the start of a bucket onwards.
  std::string_view entries_from(std::size_t bucket) const;

  std::size_t size_ = 0;
  std::size_t offset_bytes_ = 0;
  std::string_view offsets_;
  std::string_view entries_;
};

}  // namespace ogham
