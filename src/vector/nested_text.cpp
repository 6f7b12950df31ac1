#include "vector/nested_text.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <boost/json/parse.hpp>

#include "base/error.h"
#include "base/number_text.h"

namespace ogham {
namespace {

namespace json = boost::json;

void pack(const json::value& value, NestedWriter& writer) {
  if (const json::object* object = value.if_object()) {
    writer.begin_object();
    for (const json::key_value_pair& member : *object) {
      writer.add(std::string_view(member.key()));
      pack(member.value(), writer);
    }
    writer.end();
  } else if (const json::array* array = value.if_array()) {
    writer.begin_array();
    for (const json::value& item : *array) pack(item, writer);
    writer.end();
  } else if (value.is_string()) {
    writer.add(std::string_view(value.get_string()));
  } else if (value.is_int64()) {
    writer.add(value.get_int64());
  } else if (value.is_number()) {
    writer.add(value.to_number<double>());
  } else if (value.is_bool()) {
    writer.add_boolean(value.get_bool());
  } else {
    writer.add_null();
  }
}

bool needs_escape(char c) {
  return c == '"' || c == '\\' || static_cast<unsigned char>(c) < 0x20;
}

void append_double(double number, TypeKind kind, std::string& out) {
  const std::string text =
      kind == TypeKind::kFloat ? format_float(static_cast<float>(number)) : format_double(number);
  if (std::isfinite(number)) {
    out += text;
  } else {
    append_json_string(text, out);
  }
}

void append_value(Nested value, TypeKind kind, std::size_t depth, std::string& out);

void append_items(Nested value, TypeKind kind, std::size_t depth, std::string& out) {
  // Functions can wrap what is as deep as may be in a little more.
  if (depth > 4 * kNestingMax) {
    fail(ErrorKind::kResourceLimit, "An array or a JSON value is nested too deeply to write.");
  }
  const bool is_object = value.is_object();
  out += is_object ? '{' : '[';
  std::size_t count = 0;
  for (const Nested item : value) {
    if (count > 0) out += is_object && count % 2 == 1 ? ':' : ',';
    ++count;
    append_value(item, kind, depth + 1, out);
  }
  out += is_object ? '}' : ']';
}

void append_value(Nested value, TypeKind kind, std::size_t depth, std::string& out) {
  using enum Nested::Kind;
  if (value.is_null()) {
    out += "null";
  } else if (value.kind() == kBoolean || (value.kind() == kLong && kind == TypeKind::kBoolean)) {
    out += value.as_long() != 0 ? "true" : "false";
  } else if (value.kind() == kLong) {
    out += std::to_string(value.as_long());
  } else if (value.kind() == kDouble) {
    append_double(value.as_double(), kind, out);
  } else if (value.kind() == kString) {
    append_json_string(value.as_string(), out);
  } else {
    append_items(value, kind, depth, out);
  }
}

}  // namespace

std::expected<std::string, std::string> pack_json(std::string_view text) {
  json::parse_options options;
  options.max_depth = kNestingMax;
  options.numbers = json::number_precision::precise;
  boost::system::error_code error;
  const json::value value = json::parse(text, error, {}, options);
  if (error) return std::unexpected(error.message());
  std::string bytes;
  NestedWriter writer(bytes);
  pack(value, writer);
  return bytes;
}

void append_json(Nested value, Type type, std::string& out) {
  append_value(value, type.kind, 0, out);
}

std::string to_json(Nested value, Type type) {
  std::string text;
  append_json(value, type, text);
  return text;
}

void append_json_string(std::string_view text, std::string& out) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = R"("\bfnrt)";
  constexpr std::string_view kHexDigits = "0123456789ABCDEF";
  out += '"';
  while (true) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if(text, needs_escape) - text.begin());
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    const char c = text[plain];
    if (const std::size_t special = kSpecial.find(c); special != std::string_view::npos) {
      out += {'\\', kLetters[special]};
    } else {
      out += {'\\', 'u', '0', '0', kHexDigits[c >> 4], kHexDigits[c & 15]};
    }
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

}  // namespace ogham
