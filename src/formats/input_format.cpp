#include "formats/input_format.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "base/text_cursor.h"

namespace ogham {
namespace {

constexpr auto kColumnarNames = std::to_array<std::string_view>({"Parquet", "ORC", "Arrow"});

}  // namespace

std::optional<ColumnarFormat> ColumnarFormat::named(std::string_view type) {
  for (const Kind kind : {Kind::kParquet, Kind::kOrc, Kind::kArrow}) {
    ColumnarFormat format = {.kind = kind};
    if (type == ascii_lower(format.name())) return format;
  }
  return std::nullopt;
}

std::optional<ColumnarFormat> ColumnarFormat::recognise(std::string_view start) {
  // A header of text may start with the same letters, but has no such bytes after them.
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  if (std::ranges::none_of(start.substr(0, kColumnarSignatureBytes), is_binary)) {
    return std::nullopt;
  }
  if (start.starts_with("PAR1")) return ColumnarFormat{.kind = Kind::kParquet};
  if (start.starts_with("ORC")) return ColumnarFormat{.kind = Kind::kOrc};
  if (start.starts_with(kArrowFileMagic) || start.starts_with("\xFF\xFF\xFF\xFF")) {
    return ColumnarFormat{.kind = Kind::kArrow};
  }
  return std::nullopt;
}

std::string_view ColumnarFormat::name() const {
  return kColumnarNames[std::to_underlying(kind)];
}

std::string encoding_of(const InputFormat& format) {
  if (const auto* json = std::get_if<JsonFormat>(&format)) return json->encoding;
  if (const auto* delimited = std::get_if<DelimitedFormat>(&format)) return delimited->encoding;
  return "";
}

std::unique_ptr<RecordParser> make_parser(const ColumnarFormat& format,
                                          const FieldFilter& /*wanted*/) {
  fail(ErrorKind::kUnsupported, "{} is read only from files.", format.name());
}

}  // namespace ogham
