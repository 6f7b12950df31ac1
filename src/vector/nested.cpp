#include "vector/nested.h"

#include <bit>
#include <utility>

#include "base/error.h"
#include "vector/order.h"

namespace ogham {
namespace {

// The first byte of a value. Their order is that of the values, after the end of an array.
constexpr char kEnd = 0x00;
constexpr char kNull = 0x01;
constexpr char kFalse = 0x02;
constexpr char kTrue = 0x03;
constexpr char kZero = 0x0C;  // Up to 8 more or less: the bytes of a positive or negative integer.
constexpr char kDouble = 0x15;
constexpr char kString = 0x16;
constexpr char kArray = 0x17;
constexpr char kObject = 0x18;

constexpr char kEscape = 0x01;  // Within a string, before 1 for kEnd and 2 for itself.
constexpr std::string_view kEscaped("\x00\x01", 2);
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

void check_packed(bool condition) {
  if (!condition) [[unlikely]] {
    fail(ErrorKind::kCorrupt, "An array or a JSON value is damaged.");
  }
}

bool is_integer(char tag) {
  return tag > kTrue && tag < kDouble;
}

std::size_t integer_bytes(char tag) {
  return tag > kZero ? tag - kZero : kZero - tag;
}

/// The size of the value with which `bytes` start.
std::size_t first_size(std::string_view bytes) {
  std::size_t size = 0;
  std::ptrdiff_t depth = 0;
  do {
    check_packed(size < bytes.size());
    const char tag = bytes[size++];
    if (tag == kString) {
      size = bytes.find(kEnd, size) + 1;
      check_packed(size != 0);
    } else if (tag == kArray || tag == kObject) {
      ++depth;
    } else if (tag == kEnd) {
      --depth;
    } else if (tag == kDouble) {
      size += sizeof(double);
    } else if (is_integer(tag)) {
      size += integer_bytes(tag);
    }
  } while (depth > 0);
  check_packed(depth == 0 && size <= bytes.size());
  return size;
}

std::uint64_t read_big_endian(std::string_view bytes, std::uint64_t high_bits) {
  for (const char byte : bytes) high_bits = (high_bits << 8) | static_cast<std::uint8_t>(byte);
  return high_bits;
}

void append_big_endian(std::uint64_t bits, int count, std::string& bytes) {
  while (count-- > 0) bytes += static_cast<char>(bits >> (8 * count));
}

}  // namespace

Nested::Iterator::Iterator(std::string_view rest)
    : rest_(rest), size_(rest.empty() ? 0 : first_size(rest)) {}

Nested::Nested() : bytes_(&kNull, 1) {}

Nested::Kind Nested::kind() const {
  check_packed(!bytes_.empty());
  switch (bytes_[0]) {
    case kNull:
      return Kind::kNull;
    case kFalse:
    case kTrue:
      return Kind::kBoolean;
    case kDouble:
      return Kind::kDouble;
    case kString:
      return Kind::kString;
    case kArray:
      return Kind::kArray;
    case kObject:
      return Kind::kObject;
    default:
      check_packed(is_integer(bytes_[0]));
      return Kind::kLong;
  }
}

std::int64_t Nested::as_long() const {
  if (kind() == Kind::kBoolean) return bytes_[0] == kTrue ? 1 : 0;
  const std::uint64_t sign = bytes_[0] < kZero ? ~std::uint64_t{0} : 0;
  return static_cast<std::int64_t>(read_big_endian(bytes_.substr(1), sign));
}

double Nested::as_double() const {
  const std::uint64_t bits = read_big_endian(bytes_.substr(1), 0);
  return std::bit_cast<double>((bits & kSignBit) != 0 ? bits ^ kSignBit : ~bits);
}

std::string Nested::as_string() const {
  std::string_view rest = bytes_.substr(1, bytes_.size() - 2);
  std::string text;
  for (std::size_t at = rest.find(kEscape); at != std::string_view::npos; at = rest.find(kEscape)) {
    check_packed(at + 1 < rest.size());
    text.append(rest.substr(0, at)).push_back(static_cast<char>(rest[at + 1] - 1));
    rest.remove_prefix(at + 2);
  }
  return text.append(rest);
}

Nested::Iterator Nested::begin() const {
  return Iterator(is_array() || is_object() ? bytes_.substr(1, bytes_.size() - 2) : "");
}

std::vector<Nested> Nested::items() const {
  std::vector<Nested> items;
  for (const Nested item : *this) items.push_back(item);
  return items;
}

std::vector<Nested::Member> Nested::members() const {
  std::vector<Member> members;
  if (!is_object()) return members;
  for (Iterator item = begin(); item != end(); ++item) {
    std::string key = (*item).as_string();
    members.push_back({.key = std::move(key), .value = (*++item).bytes()});
  }
  return members;
}

Nested Nested::find(std::string_view key) const {
  if (!is_object()) return {};
  std::string wanted;
  NestedWriter(wanted).add(key);
  for (Iterator item = begin(); item != end(); ++item) {
    const bool is_wanted = (*item).bytes() == wanted;
    ++item;
    if (is_wanted) return *item;
  }
  return {};
}

void NestedWriter::add_null() {
  bytes_ += kNull;
}

void NestedWriter::add_boolean(bool value) {
  bytes_ += value ? kTrue : kFalse;
}

void NestedWriter::add(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  // The bytes left out are all zeros, or for a negative number all ones.
  const int count = (std::bit_width(value < 0 ? ~bits | 1 : bits) + 7) / 8;
  bytes_ += static_cast<char>(value < 0 ? kZero - count : kZero + count);
  append_big_endian(bits, count, bytes_);
}

void NestedWriter::add(double value) {
  bytes_ += kDouble;
  append_big_endian(ordered_bits(value), sizeof value, bytes_);
}

void NestedWriter::add(std::string_view text) {
  bytes_ += kString;
  if (!text.contains(kEnd) && !text.contains(kEscape)) {
    bytes_ += text;
  } else {
    for (const char byte : text) {
      const bool is_escaped = kEscaped.contains(byte);
      if (is_escaped) bytes_ += kEscape;
      bytes_ += is_escaped ? static_cast<char>(byte + 1) : byte;
    }
  }
  bytes_ += kEnd;
}

void NestedWriter::begin_array() {
  bytes_ += kArray;
}

void NestedWriter::begin_object() {
  bytes_ += kObject;
}

void NestedWriter::end() {
  bytes_ += kEnd;
}

}  // namespace ogham
