#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "vector/type.h"

// The frame of a segment file: a header, the columns' parts, and a footer that describes them.
// docs/segment-format.md gives the bytes. The numbers of these enums are stored, so never change.

namespace ogham {

constexpr std::uint32_t kSegmentFormatVersion = 1;

/// Every part starts at a multiple of this.
constexpr std::size_t kPartAlignment = 8;

/// How a column's parts make its values. A reader refuses one that it does not know.
enum class Encoding : std::uint8_t {
  kIntegers = 1,
  kDecimals = 2,    // Integers to divide by ten to the power of parameter 0.
  kFloatBits = 3,   // The IEEE 754 bits, as integers.
  kDictionary = 4,  // Parameters: the number of ids, 1 if id 0 is NULL, and for JSON 1 if every
                    // path has its column.
  kMultiValue = 5,  // The same, with any number of ids for each row.
};

/// A reader passes over a kind that it does not know.
enum class PartKind : std::uint8_t {
  kValues = 1,
  kNulls = 2,
  kDictionary = 3,
  kOffsets = 4,
  kIndex = 5,
};

struct PartLayout {
  PartKind kind = PartKind::kValues;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;  // Covers the padding after the part too.
};

struct ColumnLayout {
  Field field;
  Encoding encoding = Encoding::kIntegers;
  std::vector<std::uint64_t> parameters;
  std::vector<PartLayout> parts;

  /// Null if there is none.
  const PartLayout* find_part(PartKind kind) const;
  /// Throws kCorrupt unless the parameter exists and is at most `max`.
  std::uint64_t parameter(std::size_t index, std::uint64_t max) const;
};

struct SegmentLayout {
  std::uint32_t version = kSegmentFormatVersion;
  std::size_t rows = 0;
  std::vector<ColumnLayout> columns;
};

constexpr std::size_t padded_size(std::size_t size) {
  return (size + kPartAlignment - 1) / kPartAlignment * kPartAlignment;
}

/// What comes before the parts.
std::string encode_header();
/// What comes after them. Offsets are not stored, as parts follow one another without gaps.
std::string encode_footer(const SegmentLayout& layout);

/// Checks the header and footer of a whole file, and that the parts fill the rest exactly.
/// Throws kCorrupt, or kUnsupported for a newer format.
SegmentLayout read_layout(std::string_view file);

}  // namespace ogham
