#include "vector/string_interner.h"

#include <algorithm>
#include <array>

#include "base/hash.h"

namespace ogham {

void StringInterner::intern(std::span<const std::string_view> texts, std::span<std::uint32_t> ids) {
  constexpr std::size_t kLookahead = 32;
  std::array<std::uint64_t, kLookahead> hashes{};
  for (std::size_t start = 0; start < texts.size(); start += kLookahead) {
    const std::size_t count = std::min(kLookahead, texts.size() - start);
    index_.make_room_for(count);
    for (std::size_t i = 0; i < count; ++i) {
      hashes[i] = hash_bytes(texts[start + i]);
      index_.prefetch(hashes[i]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      ids[start + i] = intern_hashed(texts[start + i], hashes[i]);
    }
  }
}

std::uint32_t StringInterner::intern(std::string_view text) {
  index_.make_room_for(1);
  return intern_hashed(text, hash_bytes(text));
}

std::uint32_t StringInterner::find(std::string_view text) const {
  return index_.find(hash_bytes(text), [&](std::uint32_t id) { return strings_[id] == text; });
}

std::size_t StringInterner::memory_bytes() const {
  return index_.memory_bytes() + (strings_.capacity() * sizeof(std::string_view)) +
         heap_->memory_bytes();
}

std::uint32_t StringInterner::intern_hashed(std::string_view text, std::uint64_t hash) {
  const std::uint32_t id =
      index_.find_or_add(hash, [&](std::uint32_t known) { return strings_[known] == text; });
  if (id == strings_.size()) strings_.push_back(heap_->add(text));
  return id;
}

}  // namespace ogham
