#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "vector/hash_index.h"
#include "vector/string_heap.h"

namespace ogham {

/// Numbers distinct strings from 0 in the order first seen, keeping a copy of each.
class StringInterner {
 public:
  /// Sets `ids[i]` for `texts[i]`. Whole batches are faster, as their cache misses overlap.
  void intern(std::span<const std::string_view> texts, std::span<std::uint32_t> ids);
  std::uint32_t intern(std::string_view text);

  /// The id of `text`, or HashIndex::kAbsent.
  std::uint32_t find(std::string_view text) const;

  /// By id. The text lives as long as heap().
  std::span<const std::string_view> strings() const { return strings_; }
  std::shared_ptr<const StringHeap> heap() const { return heap_; }

  std::size_t memory_bytes() const;

 private:
  void prefetch_likely_strings(std::span<const std::uint64_t> hashes) const;
  std::uint32_t intern_hashed(std::string_view text, std::uint64_t hash);

  HashIndex index_;
  std::vector<std::string_view> strings_;
  std::shared_ptr<StringHeap> heap_ = std::make_shared<StringHeap>();
};

}  // namespace ogham
