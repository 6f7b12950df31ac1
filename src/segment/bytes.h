#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

// The numbers and strings of the segment format: little-endian words and LEB128 varints.

namespace ogham {

static_assert(std::endian::native == std::endian::little, "Segments are read in place.");

/// Throws kCorrupt. The segment that is being read adds its name.
[[noreturn]] void fail_corrupt(std::string_view what);

inline void check_stored(bool condition, std::string_view what) {
  if (!condition) [[unlikely]] {
    fail_corrupt(what);
  }
}

template <typename T>
T load_word(const char* bytes) {
  T word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

template <typename T>
void append_word(std::string& bytes, T word) {
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

inline void append_varint(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<char>(number | 0x80));
  bytes.push_back(static_cast<char>(number));
}

/// Appends the length of `text` as a varint, then the text.
inline void append_sized(std::string& bytes, std::string_view text) {
  append_varint(bytes, text.size());
  bytes.append(text);
}

/// Reads stored bytes from the front. Throws kCorrupt if they run out.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view bytes(std::size_t size) {
    check_stored(size <= rest_.size(), "a length runs past the end of its part");
    const std::string_view taken(rest_.begin(), rest_.begin() + size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename T>
  T word() {
    return load_word<T>(&bytes(sizeof(T)).front());
  }

  std::uint64_t varint() {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = word<std::uint8_t>();
      number |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
      if (byte < 0x80) return number;
    }
    fail_corrupt("a number is too long");
  }

  std::string_view sized() { return bytes(varint()); }

 private:
  std::string_view rest_;
};

}  // namespace ogham
