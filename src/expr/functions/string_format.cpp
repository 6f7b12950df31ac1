#include <locale>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/error.h"
#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"

// A pattern becomes a concatenation, in which each conversion is a call of fmt.

namespace ogham {
namespace {

constexpr std::string_view kFormatValue = "format_value";

class Thousands final : public std::numpunct<char> {
 protected:
  char do_thousands_sep() const override { return ','; }
  std::string do_grouping() const override { return "\3"; }
};

template <typename T>
Overload formatter() {
  return prepared([](const Expr& call) {
    return [format = *setting<std::string>(call, 1)](T value) {
      static const std::locale kLocale(std::locale::classic(), new Thousands);
      if constexpr (std::is_integral_v<T>) {
        // Java writes these as two's complement.
        if (format.find_first_of("xXo") != std::string::npos) {
          return fmt::format(fmt::runtime(format), static_cast<std::uint64_t>(value));
        }
      }
      return fmt::format(kLocale, fmt::runtime(format), value);
    };
  });
}

/// %[argument$][flags][width][.precision]letter, as Java has it.
struct Conversion {
  std::string argument;
  std::string flags;
  std::string width;
  std::string precision;
  char letter = 0;

  bool has(char flag) const { return flags.contains(flag); }
};

Expr format_with(Expr value, const std::string& specification) {
  return resolve_call(kFormatValue,
                      arguments(std::move(value), make_text("{:" + specification + "}")));
}

Expr format_number(Expr value, const Conversion& conversion) {
  const bool is_whole = std::string_view("dxXo").contains(conversion.letter);
  const bool is_bits = is_whole && conversion.letter != 'd';
  std::string specification;
  if (!is_bits && (conversion.has('+') || conversion.has(' '))) {
    specification = conversion.has('+') ? "+" : " ";
  }
  if (conversion.has('0')) specification += "0" + conversion.width;
  if (!is_whole) {
    const std::string digits = conversion.precision.empty() ? "6" : conversion.precision;
    specification += "." + digits;
    value = coerce(std::move(value), kDoubleType, {});
    // Java rounds the shortest decimal form, with halves away from zero.
    if (conversion.letter == 'f') {
      value = resolve_call("round",
                           arguments(std::move(value), make_literal(std::stol(digits), kLongType)));
    }
  } else if (value.type.storage() == Storage::kDouble) {
    fail(ErrorKind::kInvalidInput, "%{} takes a whole number. Use %f, or CAST.", conversion.letter);
  } else {
    value = convert(std::move(value), kLongType, {});
  }
  if (conversion.has(',') && !is_bits) specification += 'L';
  return format_with(std::move(value), specification + conversion.letter);
}

Expr apply(const Conversion& conversion, Expr value, const TimeZone& zone) {
  const bool is_text = conversion.letter == 's' || conversion.letter == 'S';
  Expr text = is_text ? convert(std::move(value), kStringType, zone)
                      : format_number(std::move(value), conversion);
  text = resolve_call(functions::kCoalesce, arguments(std::move(text), make_text("null")));
  if (conversion.letter == 'S') text = resolve_call("upper", arguments(std::move(text)));
  const std::string cut =
      is_text && !conversion.precision.empty() ? "." + conversion.precision : "";
  if (conversion.width.empty() && cut.empty()) return text;
  return format_with(std::move(text), (conversion.has('-') ? "<" : ">") + conversion.width + cut);
}

Conversion take_conversion(std::string_view& rest) {
  static const RE2 kSyntax(
      R"(%(?:([1-9]\d{0,3})\$)?([-+ 0,]*)([1-9]\d{0,3})?(?:\.(\d{1,3}))?([sSdxXofeE%n]))");
  Conversion found;
  if (RE2::Consume(&rest, kSyntax, &found.argument, &found.flags, &found.width, &found.precision,
                   &found.letter)) {
    return found;
  }
  fail(ErrorKind::kInvalidInput,
       "STRING_FORMAT takes %s, %S, %d, %x, %X, %o, %f, %e, %E, %n and %%, but not \"{}\".", rest);
}

Expr resolve_string_format(std::vector<Expr> args, const TimeZone& zone) {
  std::vector<Expr> pieces;
  std::set<std::size_t> used;
  std::size_t next = 1;
  for (std::string_view rest = std::get<std::string>(args[0].value);;) {
    const std::string_view plain = rest.substr(0, rest.find('%'));
    pieces.push_back(make_text(plain));
    rest.remove_prefix(plain.size());
    if (rest.empty()) break;
    const Conversion conversion = take_conversion(rest);
    if (conversion.letter == '%' || conversion.letter == 'n') {
      pieces.push_back(make_text(conversion.letter == '%' ? "%" : "\n"));
      continue;
    }
    const std::size_t place =
        conversion.argument.empty() ? next++ : std::stoul(conversion.argument);
    if (place >= args.size()) {
      fail(ErrorKind::kInvalidInput, "The pattern needs a value number {}, which is not given.",
           place);
    }
    // Each use is a copy, so nested calls could otherwise make a plan of any size.
    if (!used.insert(place).second && !args[place].args.empty()) {
      fail(ErrorKind::kUnsupported, "A pattern can use only a column or a constant twice.");
    }
    pieces.push_back(apply(conversion, args[place], zone));
  }
  return resolve_call("concat", std::move(pieces), zone);
}

}  // namespace

void add_format_functions(FunctionRegistry& registry) {
  const Parameter pattern = {.name = "pattern", .kind = Parameter::Kind::kSetting};
  registry.add({
      .name = "string_format",
      .doc = "The values in a pattern like Java's, such as '%s has %,d or %.1f%%'.",
      .parameters = {pattern, {.name = "value", .kind = Parameter::Kind::kRepeated}},
      .resolve = resolve_string_format,
      .sql = {"STRING_FORMAT"},
  });
  registry.add({
      .name = kFormatValue,
      .doc = "One value of STRING_FORMAT, in a format of the fmt library.",
      .parameters = {{"value"}, pattern},
      .overloads = {formatter<std::string_view>(), formatter<std::int64_t>(), formatter<double>()},
      .syntax = "STRING_FORMAT",
  });
}

}  // namespace ogham
