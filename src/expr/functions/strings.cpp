#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"
#include "expr/functions/utf8.h"

namespace ogham {
namespace {

using Long = std::int64_t;
using Text = std::string_view;

constexpr Long kLongMax = std::numeric_limits<Long>::max();

Text skip_units(Text text, Long units) {
  return text.substr(utf16_prefix(text, units).size());
}

Long checked_length(Long length, Text function) {
  if (length >= 0) return length;
  fail(ErrorKind::kInvalidInput, "{} needs a length of 0 or more, but was given {}.", function,
       length);
}

// Druid gives NULL for a start past the end, and all the rest for a negative length.
std::optional<Text> substring(Text text, Long start, Long length) {
  const Text rest = skip_units(text, std::max<Long>(start, 1) - 1);
  if (rest.empty()) return std::nullopt;
  if (length < 0) return rest;
  if (start < 1 && length > 0) length = length - 1 + start;
  return utf16_prefix(rest, length);
}

Long position(Text text, Text part, Long start) {
  const std::size_t from = utf16_prefix(text, std::max<Long>(start, 1) - 1).size();
  const std::size_t found = text.find(part, from);
  return found == Text::npos ? 0 : utf16_length(text.substr(0, found)) + 1;
}

Text trim_start(Text text, Text characters) {
  while (!text.empty() && characters.contains(first_character(text))) {
    text.remove_prefix(first_character(text).size());
  }
  return text;
}

Text trim_end(Text text, Text characters) {
  while (!text.empty() && characters.contains(last_character(text))) {
    text.remove_suffix(last_character(text).size());
  }
  return text;
}

std::string repeat(Text text, Long count) {
  if (text.empty() || count <= 0) return "";
  check_text_size(static_cast<double>(text.size()) * static_cast<double>(count));
  const std::size_t size = text.size() * static_cast<std::size_t>(count);
  std::string repeated(text);
  repeated.reserve(size);
  while (repeated.size() < size) repeated.append(repeated, 0, size - repeated.size());
  return repeated;
}

// What brings `text` up to `length`.
std::string padding(Text text, Long length, Text characters) {
  const Long missing = length - utf16_length(text);
  const Long each = utf16_length(characters);
  if (missing <= 0 || each == 0) return "";
  return repeat(characters, missing / each).append(utf16_prefix(characters, missing % each));
}

std::string replace(Text text, Text part, Text replacement) {
  std::string replaced;
  for (std::size_t at = 0; !part.empty() && (at = text.find(part)) != Text::npos;) {
    replaced.append(text.substr(0, at)).append(replacement);
    check_text_size(static_cast<double>(replaced.size()));
    text.remove_prefix(at + part.size());
  }
  return replaced.append(text);
}

std::string reverse(Text text) {
  std::string reversed;
  for (; !text.empty(); text.remove_suffix(last_character(text).size())) {
    reversed += last_character(text);
  }
  return reversed;
}

std::optional<Long> parse_in_radix(Text text, Long radix) {
  if (radix < 2 || radix > 36) return std::nullopt;
  TextCursor cursor(text);
  if (radix != 16 || !cursor.take_word("0x")) cursor.take('+');
  const Text digits = cursor.rest();
  Long number = 0;
  const auto [end, error] =
      std::from_chars(digits.begin(), digits.end(), number, static_cast<int>(radix));
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return number;
}

void concatenate(std::span<const Vector> args, Vector& result) {
  TextStore texts(result);
  std::string joined;
  const std::span<Text> out = result.mutable_values<Text>();
  for (std::size_t row = 0; row < out.size(); ++row) {
    joined.clear();
    for (const Vector& arg : args) {
      if (!is_null_at(result, row)) joined += Operand<Text>(arg)[row];
      check_text_size(static_cast<double>(joined.size()));
    }
    out[row] = texts.add(joined);
  }
}

Expr resolve_concat(std::vector<Expr> args, const TimeZone& zone) {
  for (Expr& arg : args) arg = coerce(std::move(arg), kStringType, zone);
  return make_call("concat", kStringType, std::move(args));
}

void add_measures(FunctionRegistry& registry) {
  registry.add({
      .name = "length",
      .doc = "The length of text in UTF-16 code units.",
      .parameters = {{"text"}},
      .overloads = {per_row(utf16_length)},
      .sql = {"LENGTH", "CHAR_LENGTH", "CHARACTER_LENGTH", "STRLEN"},
  });
  registry.add({
      .name = "position",
      .doc = "Where part first occurs in text at or after start, counted from 1; 0 if it does not.",
      .parameters = {{"text"}, {"part"}, {.name = "start", .type = kLongType, .fallback = Long{1}}},
      .overloads = {per_row(position)},
      .sql = {"STRPOS"},
  });
  registry.add({
      .name = "contains_string",
      .doc = "Whether part occurs in text.",
      .parameters = {{"text"}, {"part"}},
      .overloads = {per_row([](Text text, Text part) { return text.contains(part); })},
      .sql = {"CONTAINS_STRING"},
  });
  registry.add({
      .name = "icontains_string",
      .doc = "Whether part occurs in text, ignoring case.",
      .parameters = {{"text"}, {"part"}},
      .overloads = {per_row(
          [](Text text, Text part) { return to_lower_case(text).contains(to_lower_case(part)); })},
      .sql = {"ICONTAINS_STRING"},
  });
  registry.add({
      .name = "parse_long",
      .doc = "The integer that text spells in a radix, 10 by default; NULL if it spells none.",
      .parameters = {{"text"}, {.name = "radix", .type = kLongType, .fallback = Long{10}}},
      .overloads = {per_row(parse_in_radix)},
      .sql = {"PARSE_LONG"},
  });
}

void add_parts(FunctionRegistry& registry) {
  registry.add({
      .name = "substring",
      .doc = "The part of text from start, counted from 1; NULL if that is past its end.",
      .parameters = {{"text"},
                     {"start"},
                     {.name = "length", .type = kLongType, .fallback = kLongMax}},
      .overloads = {per_row(substring)},
      .sql = {"SUBSTRING", "SUBSTR"},
  });
  registry.add({
      .name = "left",
      .doc = "The start of text.",
      .parameters = {{"text"}, {"length"}},
      .overloads = {per_row([](Text text, Long length) {
        return utf16_prefix(text, checked_length(length, "LEFT"));
      })},
      .sql = {"LEFT"},
  });
  registry.add({
      .name = "right",
      .doc = "The end of text.",
      .parameters = {{"text"}, {"length"}},
      .overloads = {per_row([](Text text, Long length) {
        return skip_units(text, utf16_length(text) - checked_length(length, "RIGHT"));
      })},
      .sql = {"RIGHT"},
  });
  const std::vector<Parameter> trimmed = {{"text"}, {.name = "characters", .fallback = " "}};
  registry.add({
      .name = "btrim",
      .doc = "text without the given characters, by default spaces, at either end.",
      .parameters = trimmed,
      .overloads = {per_row([](Text text, Text characters) {
        return trim_end(trim_start(text, characters), characters);
      })},
      .sql = {"BTRIM"},
  });
  registry.add({
      .name = "ltrim",
      .doc = "text without the given characters, by default spaces, at its start.",
      .parameters = trimmed,
      .overloads = {per_row(trim_start)},
      .sql = {"LTRIM"},
  });
  registry.add({
      .name = "rtrim",
      .doc = "text without the given characters, by default spaces, at its end.",
      .parameters = trimmed,
      .overloads = {per_row(trim_end)},
      .sql = {"RTRIM"},
  });
}

void add_joins(FunctionRegistry& registry) {
  registry.add({
      .name = "concat",
      .doc = "The arguments joined together; NULL if any is.",
      .parameters = {{"text"}, {"text", Parameter::Kind::kRepeated}},
      .overloads = {{.make_kernel =
                         [](const Expr& call) {
                           return strict_kernel(kStringType, call.args.size(), concatenate);
                         }}},
      .resolve = resolve_concat,
      .sql = {"CONCAT", "TEXTCAT"},
  });
  registry.add({
      .name = "repeat",
      .doc = "text, count times over.",
      .parameters = {{"text"}, {"count"}},
      .overloads = {per_row(repeat)},
      .sql = {"REPEAT"},
  });
  const std::vector<Parameter> padded = {
      {"text"}, {"length"}, {.name = "characters", .fallback = " "}};
  registry.add({
      .name = "lpad",
      .doc = "text brought to a length by characters before it, or cut to that length.",
      .parameters = padded,
      .overloads = {per_row([](Text text, Long length, Text characters) {
        return padding(text, checked_length(length, "LPAD"), characters)
            .append(utf16_prefix(text, length));
      })},
      .sql = {"LPAD"},
  });
  registry.add({
      .name = "rpad",
      .doc = "text brought to a length by characters after it, or cut to that length.",
      .parameters = padded,
      .overloads = {per_row([](Text text, Long length, Text characters) {
        return padding(text, checked_length(length, "RPAD"), characters)
            .insert(0, utf16_prefix(text, length));
      })},
      .sql = {"RPAD"},
  });
}

void add_edits(FunctionRegistry& registry) {
  registry.add({
      .name = "lower",
      .doc = "text in lower case.",
      .parameters = {{"text"}},
      .overloads = {per_row(to_lower_case)},
      .sql = {"LOWER"},
  });
  registry.add({
      .name = "upper",
      .doc = "text in upper case.",
      .parameters = {{"text"}},
      .overloads = {per_row(to_upper_case)},
      .sql = {"UPPER"},
  });
  registry.add({
      .name = "replace",
      .doc = "text with every occurrence of part replaced.",
      .parameters = {{"text"}, {"part"}, {"replacement"}},
      .overloads = {per_row(replace)},
      .sql = {"REPLACE"},
  });
  registry.add({
      .name = "reverse",
      .doc = "The characters of text in reverse order.",
      .parameters = {{"text"}},
      .overloads = {per_row(reverse)},
      .sql = {"REVERSE"},
  });
}

}  // namespace

void add_string_functions(FunctionRegistry& registry) {
  add_measures(registry);
  add_parts(registry);
  add_joins(registry);
  add_edits(registry);
}

}  // namespace ogham
