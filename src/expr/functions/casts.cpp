#include <string>

#include "base/number_text.h"
#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"

namespace ogham {
namespace {

double round_to_float(double number) {
  return static_cast<float>(number);
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (equal_ignoring_case(text, "true") || text == "1") return true;
  if (equal_ignoring_case(text, "false") || text == "0") return false;
  return std::nullopt;
}

Overload cast_from_long(Type from, Type to) {
  if (to == kStringType && from == kBooleanType) {
    return per_row([](bool value) { return std::string(value ? "true" : "false"); });
  }
  if (to == kStringType) return per_row([](std::int64_t x) { return std::to_string(x); });
  if (to == kBooleanType) return per_row([](std::int64_t x) { return x != 0; });
  if (to == kFloatType) {
    return per_row([](std::int64_t x) -> double { return static_cast<float>(x); });
  }
  return per_row([](std::int64_t x) { return static_cast<double>(x); });
}

Overload cast_from_double(Type from, Type to) {
  if (to == kStringType && from == kFloatType) {
    return per_row([](double x) { return format_float(static_cast<float>(x)); });
  }
  if (to == kStringType) return per_row([](double x) { return format_double(x); });
  if (to == kBooleanType) return per_row([](double x) { return x != 0; });
  if (to == kFloatType) return per_row([](double x) { return round_to_float(x); });
  return per_row([](double x) { return truncate_to_long(x); });
}

Overload cast_from_string(Type to) {
  if (to == kBooleanType) return per_row(parse_boolean);
  if (to == kDoubleType) return per_row(parse_double);
  if (to == kFloatType) {
    return per_row(
        [](std::string_view text) { return parse_double(text).transform(round_to_float); });
  }
  return per_row([](std::string_view text) { return truncate_to_long(text); });
}

Kernel cast_kernel(const Expr& call) {
  const Type from = call.args[0].type;
  const Type to = call.type;
  if (from == kNullType) {
    return
        [to](std::span<const Vector>, std::size_t rows) { return Vector::constant(to, {}, rows); };
  }
  if (is_relabelling(from, to == kDateType ? kTimestampType : to)) {
    return [to](std::span<const Vector> args, std::size_t) { return args[0].with_type(to); };
  }
  if (from.storage() == Storage::kLong) return cast_from_long(from, to).make_kernel(call);
  if (from.storage() == Storage::kDouble) return cast_from_double(from, to).make_kernel(call);
  return cast_from_string(to).make_kernel(call);
}

}  // namespace

// A call of this is made by convert(), since its arguments do not settle its type.
void add_cast_functions(FunctionRegistry& registry) {
  registry.add({
      .name = functions::kCast,
      .doc = "x as another type, or NULL if it does not convert.",
      .parameters = {{"x"}},
      .overloads = {{.make_kernel = cast_kernel}},
      .syntax = "CAST",
  });
}

}  // namespace ogham
