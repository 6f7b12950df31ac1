#include <array>
#include <cmath>
#include <optional>
#include <string>

#include <absl/strings/escaping.h>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"

// Numbers and bytes as text.

namespace ogham {
namespace {

using Long = std::int64_t;
using Text = std::string_view;

struct Scale {
  double step;
  std::array<Text, 7> units;
};

constexpr Scale kBinaryBytes = {.step = 1024,
                                .units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}};
constexpr Scale kDecimalBytes = {.step = 1000, .units = {"B", "KB", "MB", "GB", "TB", "PB", "EB"}};
constexpr Scale kDecimal = {.step = 1000, .units = {"", "K", "M", "G", "T", "P", "E"}};

std::string scaled(Long number, Long digits, const Scale& scale) {
  constexpr Long kDigitsMax = 3;
  if (digits < 0 || digits > kDigitsMax) {
    fail(ErrorKind::kInvalidInput, "The digits after the point must be 0 to {}, not {}.",
         kDigitsMax, digits);
  }
  auto amount = static_cast<double>(number);
  std::size_t unit = 0;
  for (; std::abs(amount) >= scale.step; ++unit) amount /= scale.step;
  const std::string text =
      unit == 0 ? fmt::to_string(number) : fmt::format("{:.{}f}", amount, digits);
  return scale.units.at(unit).empty() ? text : fmt::format("{} {}", text, scale.units.at(unit));
}

ScalarFunction readable(Text name, Text sql, Text doc, const Scale& scale) {
  return {
      .name = name,
      .doc = doc,
      .parameters = {{"number"}, {.name = "digits", .type = kLongType, .fallback = Long{2}}},
      .overloads = {per_row(
          [scale](Long number, Long digits) { return scaled(number, digits, scale); })},
      .sql = {sql},
  };
}

std::optional<std::string> decode_base64(Text text) {
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes)) return std::nullopt;
  const bool is_utf8 = boost::locale::conv::utf_to_utf<char>(bytes) == bytes;
  return is_utf8 ? std::optional(bytes) : std::nullopt;
}

}  // namespace

void add_encoding_functions(FunctionRegistry& registry) {
  registry.add(readable("human_readable_binary_byte_format", "HUMAN_READABLE_BINARY_BYTE_FORMAT",
                        "Bytes in steps of 1,024, as in `1.50 MiB`.", kBinaryBytes));
  registry.add(readable("human_readable_decimal_byte_format", "HUMAN_READABLE_DECIMAL_BYTE_FORMAT",
                        "Bytes in steps of 1,000, as in `1.50 MB`.", kDecimalBytes));
  registry.add(readable("human_readable_decimal_format", "HUMAN_READABLE_DECIMAL_FORMAT",
                        "A number in steps of 1,000, as in `1.50 M`.", kDecimal));
  registry.add({
      .name = "decode_base64_utf8",
      .doc = "The text that Base64 stands for; NULL if it is not Base64 of UTF-8.",
      .parameters = {{"text"}},
      .overloads = {per_row(decode_base64)},
      .sql = {"DECODE_BASE64_UTF8"},
  });
}

}  // namespace ogham
