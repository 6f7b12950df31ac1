#include "segment/layout.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "segment/bytes.h"

namespace ogham {
namespace {

constexpr std::string_view kMagic = "OGHAMSEG";
constexpr std::size_t kHeaderBytes = kMagic.size() + 8;
constexpr std::size_t kTrailerBytes = 8 + 8 + kMagic.size();

void append_column(std::string& bytes, const ColumnLayout& column) {
  append_sized(bytes, column.field.name);
  append_word(bytes, column.field.type.kind);
  append_word(bytes, column.field.type.array_depth);
  append_word(bytes, column.encoding);
  append_varint(bytes, column.parameters.size());
  for (const std::uint64_t parameter : column.parameters) append_varint(bytes, parameter);
  append_varint(bytes, column.parts.size());
  for (const PartLayout& part : column.parts) {
    append_word(bytes, part.kind);
    append_varint(bytes, part.size);
    append_word(bytes, part.checksum);
  }
}

ColumnLayout read_column(ByteReader& footer) {
  ColumnLayout column;
  column.field.name = footer.sized();
  column.field.type.kind = footer.word<TypeKind>();
  column.field.type.array_depth = footer.word<std::uint8_t>();
  column.encoding = footer.word<Encoding>();
  for (std::uint64_t left = footer.varint(); left > 0; --left) {
    column.parameters.push_back(footer.varint());
  }
  for (std::uint64_t left = footer.varint(); left > 0; --left) {
    column.parts.push_back({.kind = footer.word<PartKind>(),
                            .size = footer.varint(),
                            .checksum = footer.word<std::uint64_t>()});
  }
  return column;
}

std::uint32_t read_version(std::string_view file) {
  if (!file.starts_with(kMagic)) fail(ErrorKind::kCorrupt, "It is not an Ogham segment.");
  ByteReader header(file.substr(kMagic.size()));
  const auto version = header.word<std::uint32_t>();
  if (version > kSegmentFormatVersion) {
    fail(ErrorKind::kUnsupported,
         "Its format is version {}, and this Ogham reads up to version {}. Upgrade Ogham.", version,
         kSegmentFormatVersion);
  }
  check_stored(version > 0 && header.word<std::uint32_t>() == 0, "the header is damaged");
  return version;
}

std::string_view verified_footer(std::string_view file) {
  check_stored(file.size() >= kHeaderBytes + kTrailerBytes && file.ends_with(kMagic),
               "the end of the file is missing or damaged");
  const std::size_t footer_end = file.size() - kTrailerBytes;
  ByteReader trailer(file.substr(footer_end));
  const auto size = trailer.word<std::uint64_t>();
  check_stored(size <= footer_end - kHeaderBytes, "the footer is longer than the file");
  const std::string_view footer = file.substr(footer_end - size, size);
  check_stored(hash_bytes(footer) == trailer.word<std::uint64_t>(),
               "the footer does not match its checksum");
  return footer;
}

void place_parts(SegmentLayout& layout, std::size_t parts_end) {
  std::size_t offset = kHeaderBytes;
  for (ColumnLayout& column : layout.columns) {
    for (PartLayout& part : column.parts) {
      check_stored(offset <= parts_end && part.size <= parts_end - offset,
                   "a part runs into the footer");
      part.offset = std::exchange(offset, offset + padded_size(part.size));
    }
  }
  check_stored(offset == parts_end, "the parts do not fill the file");
}

}  // namespace

const PartLayout* ColumnLayout::find_part(PartKind kind) const {
  const auto found = std::ranges::find(parts, kind, &PartLayout::kind);
  return found == parts.end() ? nullptr : &*found;
}

std::uint64_t ColumnLayout::parameter(std::size_t index, std::uint64_t max) const {
  check_stored(index < parameters.size() && parameters[index] <= max,
               "an encoding's parameter is missing or too large");
  return parameters[index];
}

std::string encode_header() {
  std::string bytes(kMagic);
  append_word(bytes, kSegmentFormatVersion);
  append_word<std::uint32_t>(bytes, 0);
  return bytes;
}

std::string encode_footer(const SegmentLayout& layout) {
  std::string footer;
  append_varint(footer, layout.rows);
  append_varint(footer, layout.columns.size());
  for (const ColumnLayout& column : layout.columns) append_column(footer, column);

  const std::uint64_t checksum = hash_bytes(footer);
  append_word<std::uint64_t>(footer, footer.size());
  append_word(footer, checksum);
  return footer.append(kMagic);
}

SegmentLayout read_layout(std::string_view file) {
  SegmentLayout layout{.version = read_version(file)};
  const std::string_view footer_bytes = verified_footer(file);
  ByteReader footer(footer_bytes);
  layout.rows = footer.varint();
  check_stored(layout.rows < std::numeric_limits<std::uint32_t>::max(), "there are too many rows");
  for (std::uint64_t left = footer.varint(); left > 0; --left) {
    layout.columns.push_back(read_column(footer));
  }
  place_parts(layout, file.size() - kTrailerBytes - footer_bytes.size());
  return layout;
}

}  // namespace ogham
