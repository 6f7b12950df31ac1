#include "segment/front_coding.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include "segment/bytes.h"

namespace ogham {
namespace {

// Short text is copied as one block of this size, which is much faster than an exact copy. The
// entries are followed by as many zero bytes, so such a copy never reads outside the part.
constexpr std::size_t kCopyBytes = 32;

constexpr std::size_t kPrefetchDistance = 8;

std::size_t shared_prefix(std::string_view a, std::string_view b) {
  const std::size_t limit = std::min(a.size(), b.size());
  std::size_t shared = 0;
  for (; shared + 8 <= limit; shared += 8) {
    const std::uint64_t difference =
        load_word<std::uint64_t>(&a[shared]) ^ load_word<std::uint64_t>(&b[shared]);
    if (difference != 0) return shared + (std::countr_zero(difference) / 8);
  }
  while (shared < limit && a[shared] == b[shared]) ++shared;
  return shared;
}

/// Copies `size` bytes, and may read and write up to kCopyBytes beyond them.
void copy_loosely(char* to, const char* from, std::size_t size) {
  std::size_t copied = 0;
  do {
    std::memcpy(to + copied, from + copied, kCopyBytes);
    copied += kCopyBytes;
  } while (copied < size);
}

struct Entry {
  std::size_t shared = 0;
  std::string_view suffix;
};

[[gnu::noinline]] Entry read_long_entry(ByteReader& entries) {
  const std::size_t shared = entries.varint();
  return {.shared = shared, .suffix = entries.sized()};
}

inline Entry read_entry(ByteReader& entries) {
  // Both lengths nearly always take one byte. Zero bytes follow the entries, so two can be read.
  const auto lengths = load_word<std::uint16_t>(std::to_address(entries.rest().begin()));
  if ((lengths & 0x8080) != 0) [[unlikely]] {
    ByteReader rest = entries;  // Keeps `entries` in registers.
    const Entry entry = read_long_entry(rest);
    entries = rest;
    return entry;
  }
  std::string_view suffix = entries.bytes(2 + (lengths >> 8));
  suffix.remove_prefix(2);
  return {.shared = lengths & 0xFFU, .suffix = suffix};
}

/// Hands out room in a heap, with kCopyBytes to spare after each string.
class LooseRoom {
 public:
  LooseRoom(StringHeap& heap, std::size_t page_bytes) : heap_(&heap), page_bytes_(page_bytes) {}

  char* take(std::size_t size) {
    if (size + kCopyBytes > free_bytes_) {
      free_bytes_ = std::max(page_bytes_, size) + kCopyBytes;
      next_ = heap_->allocate(free_bytes_);
    }
    free_bytes_ -= size;
    return std::exchange(next_, next_ + size);
  }

 private:
  StringHeap* heap_;
  std::size_t page_bytes_;
  char* next_ = nullptr;
  std::size_t free_bytes_ = 0;
};

}  // namespace

/// Rebuilds one string after another, going back to the start of a bucket only when it must.
class FrontCoded::Cursor {
 public:
  explicit Cursor(const FrontCoded& strings) : strings_(&strings) {}

  /// Valid until the next call, and followed by kCopyBytes that can be read.
  std::string_view seek(std::size_t number) {
    const std::size_t bucket_start = number - (number % kBucketSize);
    if (next_ <= bucket_start || next_ > number + 1) {
      entries_ = ByteReader(strings_->entries_from(number / kBucketSize));
      next_ = bucket_start;
      length_ = 0;
    }
    advance(number + 1 - next_);
    return {text_.data(), length_};
  }

 private:
  void advance(std::size_t count) {
    ByteReader entries = entries_;  // Locals stay in registers across the copies.
    std::size_t length = length_;
    for (std::size_t step = 0; step < count; ++step) {
      const auto [shared, suffix] = read_entry(entries);
      check_stored(shared <= length, "a string shares more than the one before it has");
      length = shared + suffix.size();
      if (length + kCopyBytes > text_.size()) text_.resize((2 * length) + kCopyBytes);
      copy_loosely(&text_[shared], suffix.data(), suffix.size());
    }
    entries_ = entries;
    length_ = length;
    next_ += count;
  }

  const FrontCoded* strings_;
  ByteReader entries_{{}};
  std::size_t next_ = 0;  // The number of the entry at the front of `entries_`.
  std::vector<char> text_;
  std::size_t length_ = 0;
};

std::string front_code(std::span<const std::string_view> sorted) {
  // Growing by doubling would hold a large dictionary up to three times over.
  std::size_t expected_bytes = 2 * kCopyBytes;
  for (const std::string_view text : sorted)
    expected_bytes += text.size() + (text.size() < 128 ? 3 : 8);
  std::string bytes;
  bytes.reserve(expected_bytes);
  std::vector<std::uint64_t> offsets;
  std::string_view previous;
  for (std::size_t number = 0; number < sorted.size(); ++number) {
    if (number + kPrefetchDistance < sorted.size()) {
      __builtin_prefetch(sorted[number + kPrefetchDistance].data());
    }
    if (number % FrontCoded::kBucketSize == 0) {
      offsets.push_back(bytes.size());
      previous = {};
    }
    const std::size_t shared = shared_prefix(previous, sorted[number]);
    append_varint(bytes, shared);
    append_sized(bytes, sorted[number].substr(shared));
    previous = sorted[number];
  }

  const std::uint8_t offset_bytes =
      bytes.size() > std::numeric_limits<std::uint32_t>::max() ? 8 : 4;
  bytes.append(kCopyBytes, '\0');
  for (const std::uint64_t& offset : offsets) {
    bytes.append(reinterpret_cast<const char*>(&offset), offset_bytes);
  }
  append_word(bytes, offset_bytes);
  return bytes;
}

FrontCoded::FrontCoded(std::string_view bytes, std::size_t size) : size_(size) {
  check_stored(!bytes.empty(), "a dictionary is empty");
  offset_bytes_ = static_cast<std::uint8_t>(bytes.back());
  const std::size_t table_bytes = bucket_count() * offset_bytes_;
  check_stored(
      (offset_bytes_ == 4 || offset_bytes_ == 8) && kCopyBytes + table_bytes < bytes.size(),
      "a dictionary's offsets do not fit it");
  const std::size_t table_start = bytes.size() - 1 - table_bytes;
  offsets_ = bytes.substr(table_start, table_bytes);
  entries_ = bytes.substr(0, table_start - kCopyBytes);
}

std::string_view FrontCoded::entries_from(std::size_t bucket) const {
  const char* stored = &offsets_[bucket * offset_bytes_];
  const std::uint64_t offset =
      offset_bytes_ == 4 ? load_word<std::uint32_t>(stored) : load_word<std::uint64_t>(stored);
  check_stored(offset <= entries_.size(), "a bucket starts outside its dictionary");
  return entries_.substr(offset);
}

void FrontCoded::decode(std::span<const std::uint32_t> numbers, StringHeap& heap,
                        std::span<std::string_view> out) const {
  Cursor cursor(*this);
  LooseRoom room(heap, std::min<std::size_t>(numbers.size() * 8, 32 * 1024));
  const bool scattered =
      !numbers.empty() && std::size_t{numbers.back() - numbers.front()} > 2 * numbers.size();
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (scattered && i + kPrefetchDistance < numbers.size()) {
      __builtin_prefetch(entries_from(numbers[i + kPrefetchDistance] / kBucketSize).data());
    }
    const std::string_view text = cursor.seek(numbers[i]);
    char* copy = room.take(text.size());
    copy_loosely(copy, text.data(), text.size());
    out[i] = {copy, text.size()};
  }
}

std::size_t FrontCoded::lower_bound(std::string_view text) const {
  Cursor cursor(*this);
  const auto buckets = std::views::iota(std::size_t{0}, bucket_count());
  const auto after = std::ranges::partition_point(
      buckets, [&](std::size_t bucket) { return cursor.seek(bucket * kBucketSize) < text; });
  if (after == buckets.begin()) return 0;

  std::size_t number = *std::ranges::prev(after) * kBucketSize;
  while (number < size_ && cursor.seek(number) < text) ++number;
  return number;
}

}  // namespace ogham
