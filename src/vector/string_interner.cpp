#include "vector/string_interner.h"

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "vector/short_text.h"

namespace ogham {
namespace {

constexpr std::size_t kLookahead = 64;

[[gnu::always_inline]] inline std::uint64_t hash_text(std::string_view text) {
  if (text.size() > ShortText::kBytesMax) return hash_bytes(text);
  const ShortText words(text);
  return hash_word(hash_word(words.front) + words.back + (std::uint64_t{text.size()} << 56));
}

}  // namespace

void StringInterner::intern(std::span<const std::string_view> texts, std::span<std::uint32_t> ids) {
  constexpr std::size_t kCachedStringsMax = 16'000;

  std::array<std::uint64_t, kLookahead> hashes{};
  for (std::size_t start = 0; start < texts.size(); start += kLookahead) {
    const std::size_t count = std::min(kLookahead, texts.size() - start);
    index_.make_room_for(count);
    for (std::size_t i = 0; i < count; ++i) {
      hashes[i] = hash_text(texts[start + i]);
      index_.prefetch(hashes[i]);
    }
    if (strings_.size() > kCachedStringsMax)
      prefetch_likely_strings(std::span(hashes).first(count));
    for (std::size_t i = 0; i < count; ++i) {
      // Texts that a parser has left where they were are far apart.
      if (const std::size_t ahead = start + kLookahead + i; ahead < texts.size()) {
        __builtin_prefetch(texts[ahead].data());
      }
      [[clang::always_inline]] ids[start + i] = intern_hashed(texts[start + i], hashes[i]);
    }
  }
}

/// A look-up misses the cache three times in a row: slot, view, text. Going through a batch one
/// step at a time lets the misses of each step overlap.
void StringInterner::prefetch_likely_strings(std::span<const std::uint64_t> hashes) const {
  std::array<std::uint32_t, kLookahead> likely{};
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    const std::uint32_t id = index_.find(hashes[i], [](std::uint32_t /*id*/) { return true; });
    likely[i] = id == HashIndex::kAbsent ? 0 : id;
    __builtin_prefetch(&strings_[likely[i]]);
  }
  for (std::size_t i = 0; i < hashes.size(); ++i) __builtin_prefetch(strings_[likely[i]].data());
}

std::uint32_t StringInterner::intern(std::string_view text) {
  index_.make_room_for(1);
  return intern_hashed(text, hash_text(text));
}

std::uint32_t StringInterner::find(std::string_view text) const {
  return index_.find(hash_text(text), [&](std::uint32_t id) { return strings_[id] == text; });
}

std::size_t StringInterner::memory_bytes() const {
  return index_.memory_bytes() + (strings_.capacity() * sizeof(std::string_view)) +
         heap_->memory_bytes();
}

std::uint32_t StringInterner::intern_hashed(std::string_view text, std::uint64_t hash) {
  const std::uint32_t id = index_.find_or_add(
      hash, [&](std::uint32_t known) { return same_text(strings_[known], text); });
  if (id == strings_.size()) strings_.push_back(heap_->add(text));
  return id;
}

}  // namespace ogham
