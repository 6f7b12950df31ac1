#include <string>

#include "base/error.h"
#include "base/number_text.h"
#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/nested_kernel.h"
#include "expr/functions/per_row.h"
#include "vector/nested_text.h"

namespace ogham {
namespace {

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

Overload cast_nested(Type from, Type to) {
  return nested_rows(
      [from, to](NestedArgs args, NestedWriter& out) {
        const bool is_composite = args[0].is_array() || args[0].is_object();
        if (to == kStringType && is_composite) {
          out.add(std::string_view(to_json(args[0], from)));
        } else {
          out.add(args[0]);
        }
      },
      Conversion::kNeeded);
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
  if (from.is_state() || to.is_state()) {
    fail(ErrorKind::kInvalidInput,
         "A column is a {} in some segments and a {} in others, which cannot be read together. "
         "Filter on time, or ingest one of them again.",
         from.sql_name(), to.sql_name());
  }
  if (from.is_nested() || to.is_nested()) return cast_nested(from, to).make_kernel(call);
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
