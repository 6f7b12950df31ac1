#include "native/calls.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "expr/conversion.h"
#include "formats/excerpt.h"
#include "native/values.h"

namespace ogham::native {
namespace {

using Arguments = std::vector<Expr>;
using enum Comparison;

/// How the native language calls a function of the registry.
struct Signature {
  /// A letter for each parameter, which says what its argument is converted to: text (s), a number
  /// (n), a DOUBLE (d), a LONG (l), a time (t), a condition (c), or nothing (v). An optional
  /// setting (o) is text that counts as NULL if empty. Those after ? may be left out, and * repeats
  /// the last.
  std::string_view parameters;
  // NOLINTNEXTLINE(readability-redundant-member-init): it lets the table leave this out.
  std::string_view function = {};           // If it has another name.
  Expr (*lower)(Arguments args) = nullptr;  // If it is more than a call.
};

Expr converted(Expr arg, char parameter) {
  switch (parameter) {
    case 's':
      return as_text(std::move(arg));
    case 'n':
      return as_number(std::move(arg));
    case 'd':
      return as_type(std::move(arg), kDoubleType);
    case 'l':
      return as_type(std::move(arg), kLongType);
    case 't':
      return as_time(std::move(arg));
    case 'c':
      return as_condition(std::move(arg));
    case 'o':
      return arg.value == Value(std::string()) ? make_null() : as_native(std::move(arg));
    default:
      // Expressions compute in doubles.
      return arg.type == kFloatType ? as_number(std::move(arg)) : as_native(std::move(arg));
  }
}

void convert_arguments(std::string_view name, std::string_view parameters, Arguments& args) {
  std::string letters(parameters);
  std::erase_if(letters, [](char c) { return c == '?' || c == '*'; });
  const std::size_t least = std::min(parameters.find('?'), letters.size());
  const bool open = parameters.ends_with('*');
  if (args.size() < least || (args.size() > letters.size() && !open)) {
    std::string wanted = fmt::format("{}{}", open ? "at least " : "", least);
    if (!open && letters.size() > least) wanted += fmt::format(" to {}", letters.size());
    fail(ErrorKind::kInvalidInput, "{} takes {} argument{} but was given {}.", name, wanted,
         letters.size() == 1 ? "" : "s", args.size());
  }
  for (std::size_t i = 0; i < args.size(); ++i) {
    args[i] = converted(std::move(args[i]), letters[std::min(i, letters.size() - 1)]);
  }
}

std::string constant_text(const Expr& arg, std::string_view what) {
  if (!arg.is_literal() || is_null(arg.value) || arg.type != kStringType) {
    fail(ErrorKind::kInvalidInput, "The {} must be constant text, in single quotes.", what);
  }
  return std::get<std::string>(arg.value);
}

Expr plus(Arguments args) {
  const bool joins_text = std::ranges::all_of(
      args, [](const Expr& arg) { return arg.type == kStringType || arg.type == kNullType; });
  if (joins_text && args[0].type != args[1].type) return make_literal({}, kStringType);
  if (joins_text && args[0].type == kStringType) return resolve_call("concat", std::move(args));
  return call("add", as_number(std::move(args[0])), as_number(std::move(args[1])));
}

template <Comparison kComparison>
Expr comparison(Arguments args) {
  return compare(kComparison, std::move(args[0]), std::move(args[1]));
}

template <Expr (*kTest)(Arguments)>
Expr opposite(Arguments args) {
  return negation(kTest(std::move(args)));
}

Expr is_null_value(Arguments args) {
  return resolve_call(functions::kIsNull, std::move(args));
}

Expr is_true(Arguments args) {
  return resolve_call(functions::kIsTrue, std::move(args));
}

Expr is_false(Arguments args) {
  return call(functions::kIsTrue, negation(std::move(args[0])));
}

Expr is_same(Arguments args) {
  for (const Expr& arg : args) check_copies(arg, 2);
  Expr both_null =
      call(functions::kAnd, call(functions::kIsNull, args[0]), call(functions::kIsNull, args[1]));
  return call(functions::kOr, call(functions::kIsTrue, comparison<kEqual>(std::move(args))),
              std::move(both_null));
}

Expr case_searched(Arguments args) {
  if (args.size() % 2 == 0) args.push_back(make_null());
  const auto is_result = [&args](std::size_t i) { return i % 2 == 1 || i + 1 == args.size(); };
  Type type = kNullType;
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (is_result(i)) type = widen(type, args[i].type);
  }
  for (std::size_t i = 0; i < args.size(); ++i) {
    args[i] = is_result(i) ? as_type(std::move(args[i]), type) : as_condition(std::move(args[i]));
  }
  return resolve_call(functions::kCase, std::move(args));
}

Expr case_simple(Arguments args) {
  const Expr value = std::move(args.front());
  args.erase(args.begin());
  check_copies(value, args.size() / 2);
  for (std::size_t i = 0; i + 1 < args.size(); i += 2) {
    args[i] = compare(kEqual, value, std::move(args[i]));
  }
  return case_searched(std::move(args));
}

Expr cast(Arguments args) {
  const Type type = parse_type(constant_text(args[1], "type of a cast"));
  if (type.is_array()) args[0] = as_array(std::move(args[0]));
  return as_type(std::move(args[0]), type == kFloatType ? kDoubleType : type);
}

Expr json_value(Arguments args) {
  const Type type =
      args.size() > 2 ? parse_type(constant_text(args[2], "type of json_value")) : kStringType;
  return as_type(call(functions::kJsonValue, std::move(args[0]), std::move(args[1])), type);
}

/// Unlike SQL's, this looks for a NULL like any other element.
Expr array_contains(Arguments args) {
  if (const Type type = args[1].type; type.is_scalar() && !args[1].is_literal()) {
    args[1] = call(functions::kCoalesce, as_array(std::move(args[1])),
                   array_literal({make_null()}, type));
  }
  return resolve_call("array_contains", std::move(args));
}

/// From counting from 0, as Java does, to counting from 1.
Expr one_based(Expr index) {
  return call("add", std::move(index), make_long(1));
}

Expr substring(Arguments args) {
  args[1] = one_based(std::move(args[1]));
  return resolve_call("substring", std::move(args));
}

Expr strpos(Arguments args) {
  if (args.size() > 2) args[2] = one_based(std::move(args[2]));
  return call("subtract", resolve_call("position", std::move(args)), make_long(1));
}

Expr unix_timestamp(Arguments args) {
  return call("time_extract", resolve_call("time_parse", std::move(args)), make_text("EPOCH"));
}

const std::map<std::string_view, Signature>& signatures() {
  static const std::map<std::string_view, Signature> kSignatures = {
      // Operators.
      {"!", {"c", functions::kNot}},
      {"&&", {"c*", functions::kAnd}},
      {"||", {"c*", functions::kOr}},
      {"negate", {"n"}},
      {"^", {"nn", "raise"}},
      {"*", {"nn", "multiply"}},
      {"/", {"nn", "divide"}},
      {"%", {"nn", "mod"}},
      {"+", {"vv", {}, plus}},
      {"-", {"nn", "subtract"}},
      {"==", {"vv", {}, comparison<kEqual>}},
      {"!=", {"vv", {}, comparison<kNotEqual>}},
      {"<", {"vv", {}, comparison<kLess>}},
      {"<=", {"vv", {}, comparison<kLessOrEqual>}},
      {">", {"vv", {}, comparison<kGreater>}},
      {">=", {"vv", {}, comparison<kGreaterOrEqual>}},
      // Conditions and choices.
      {"cast", {"vv", {}, cast}},
      {"coalesce", {"v*"}},
      {"nvl", {"vv", functions::kCoalesce}},
      {"if", {"vvv", {}, case_searched}},
      {"case_searched", {"vv*", {}, case_searched}},
      {"case_simple", {"vvv*", {}, case_simple}},
      {"isnull", {"v", {}, is_null_value}},
      {"notnull", {"v", {}, opposite<is_null_value>}},
      {"istrue", {"c", {}, is_true}},
      {"nottrue", {"c", {}, opposite<is_true>}},
      {"isfalse", {"c", {}, is_false}},
      {"notfalse", {"c", {}, opposite<is_false>}},
      {"notdistinctfrom", {"vv", {}, is_same}},
      {"isdistinctfrom", {"vv", {}, opposite<is_same>}},
      {"greatest", {"?v*"}},
      {"least", {"?v*"}},
      // Text.
      {"concat", {"s*"}},
      {"format", {"s?v*", "string_format"}},
      {"like", {"ss?s"}},
      {"parse_long", {"s?l"}},
      {"regexp_extract", {"ss?l"}},
      {"regexp_like", {"ss"}},
      {"regexp_replace", {"sss"}},
      {"contains_string", {"ss"}},
      {"icontains_string", {"ss"}},
      {"replace", {"sss"}},
      {"substring", {"sll", {}, substring}},
      {"right", {"sl"}},
      {"left", {"sl"}},
      {"strlen", {"s", "length"}},
      {"strpos", {"ss?l", {}, strpos}},
      {"trim", {"s?s", "btrim"}},
      {"ltrim", {"s?s"}},
      {"rtrim", {"s?s"}},
      {"lower", {"s"}},
      {"upper", {"s"}},
      {"reverse", {"s"}},
      {"repeat", {"sl"}},
      {"lpad", {"sls"}},
      {"rpad", {"sls"}},
      {"decode_base64_utf8", {"s"}},
      {"human_readable_binary_byte_format", {"l?l"}},
      {"human_readable_decimal_byte_format", {"l?l"}},
      {"human_readable_decimal_format", {"l?l"}},
      {"ipv4_match", {"vs"}},
      {"ipv4_parse", {"v"}},
      {"ipv4_stringify", {"v"}},
      {"ipv6_match", {"ss"}},
      // Times.
      {"timestamp", {"s?o", "time_parse"}},
      {"unix_timestamp", {"s?o", {}, unix_timestamp}},
      {"timestamp_ceil", {"ts?oo", "time_ceil"}},
      {"timestamp_floor", {"ts?oo", functions::kTimeFloor}},
      {"timestamp_shift", {"tsl?o", "time_shift"}},
      {"timestamp_extract", {"ts?o", "time_extract"}},
      {"timestamp_parse", {"s?oo", "time_parse"}},
      {"timestamp_format", {"t?oo", "time_format"}},
      // Numbers. Those that take one DOUBLE under the registry's name are in kRealFunctions.
      {"abs", {"n"}},
      {"atan2", {"dd"}},
      {"copysign", {"dd"}},
      {"div", {"nn"}},
      {"getexponent", {"d", "exponent"}},
      {"hypot", {"dd"}},
      {"log", {"d", "ln"}},
      {"max", {"nn", "larger"}},
      {"min", {"nn", "smaller"}},
      {"nextafter", {"dd"}},
      {"pi", {""}},
      {"pow", {"dd", "power"}},
      {"remainder", {"dd"}},
      {"round", {"n?l"}},
      {"safe_divide", {"nn"}},
      {"scalb", {"dl"}},
      {"todegrees", {"d", "degrees"}},
      {"toradians", {"d", "radians"}},
      {"bitwiseand", {"ll", "bitwise_and"}},
      {"bitwiseor", {"ll", "bitwise_or"}},
      {"bitwisexor", {"ll", "bitwise_xor"}},
      {"bitwisecomplement", {"l", "bitwise_complement"}},
      {"bitwiseshiftleft", {"ll", "bitwise_shift_left"}},
      {"bitwiseshiftright", {"ll", "bitwise_shift_right"}},
      {"bitwiseconvertdoubletolongbits", {"d", "double_to_bits"}},
      {"bitwiseconvertlongbitstodouble", {"l", "bits_to_double"}},
      // Arrays and JSON. The registry has the others under their own names.
      {"array_contains", {"vv", {}, array_contains}},
      {"json_value", {"vs?s", {}, json_value}},
      {"mv_harmonize_nulls", {"v", functions::kMvToArray}},
  };
  return kSignatures;
}

constexpr auto kRealFunctions = std::to_array<std::string_view>({
    "acos",  "asin",  "atan",   "cbrt", "ceil",   "cos", "cosh", "cot",  "exp", "expm1", "floor",
    "log10", "log1p", "nextup", "rint", "signum", "sin", "sinh", "sqrt", "tan", "tanh",  "ulp",
});

bool has_registry_name(std::string_view name) {
  constexpr auto kMarks =
      std::to_array<std::string_view>({"array", "mv_", "json", "_sketch_", "complex_"});
  return std::ranges::any_of(kMarks, [name](auto mark) { return name.contains(mark); }) &&
         std::ranges::contains(FunctionRegistry::instance().all(), name, &ScalarFunction::name);
}

Signature signature_of(std::string_view name) {
  if (const auto found = signatures().find(name); found != signatures().end()) return found->second;
  if (std::ranges::contains(kRealFunctions, name)) return {"d"};
  if (has_registry_name(name)) return {"?v*"};
  if (name.starts_with("bloom_filter")) {
    fail(ErrorKind::kUnsupported, "Ogham has no Bloom filters, so it does not support {}.", name);
  }
  fail(ErrorKind::kInvalidInput, "The expression language has no function named {}.",
       excerpt(name));
}

Expr bind_lookup(Arguments args, const Scope& scope) {
  convert_arguments("lookup", "ss?s", args);
  Expr value = look_up(constant_text(args[1], "name of a lookup"), std::move(args[0]), scope);
  if (args.size() == 2) return value;
  return call(functions::kCoalesce, std::move(value), std::move(args[2]));
}

}  // namespace

Expr bind_call(std::string_view name, Arguments args, const Scope& scope) {
  if (name == "lookup") return bind_lookup(std::move(args), scope);
  const Signature signature = signature_of(name);
  convert_arguments(name, signature.parameters, args);
  if (signature.lower != nullptr) return signature.lower(std::move(args));
  return resolve_call(signature.function.empty() ? name : signature.function, std::move(args));
}

Expr look_up(std::string_view lookup, Expr key, const Scope& scope) {
  if (!scope.look_up) {
    fail(ErrorKind::kUnsupported,
         "The lookup \"{}\" cannot be used here: only queries and batch tasks have lookups.",
         excerpt(lookup));
  }
  return scope.look_up(lookup, std::move(key));
}

}  // namespace ogham::native
