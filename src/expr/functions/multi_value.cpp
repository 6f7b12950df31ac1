#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/kernel_tools.h"
#include "expr/functions/nested_kernel.h"
#include "expr/functions/regex.h"
#include "vector/nested_vectors.h"
#include "vector/vector_builder.h"

// The functions that see all the values of a multi-value string at once. Most are those of arrays,
// between a conversion to an array and one back.

namespace ogham {
namespace {

using Args = std::vector<Expr>;

constexpr Type kStrings = kStringType.array();

constexpr std::string_view kOnly = "mv_filter_only";
constexpr std::string_view kNone = "mv_filter_none";
constexpr std::string_view kRegex = "mv_filter_regex";
constexpr std::string_view kPrefix = "mv_filter_prefix";
constexpr std::string_view kAppend = "array_append";
constexpr std::string_view kPrepend = "array_prepend";
constexpr std::string_view kConcat = "array_concat";
constexpr std::string_view kSlice = "array_slice";
constexpr std::string_view kSplit = "string_to_array";
constexpr std::string_view kContains = "array_contains";
constexpr std::string_view kOverlap = "array_overlap";

Vector to_arrays(std::span<const Vector> args, std::size_t rows) {
  const Vector values = args[0].flatten();
  const bool is_list = values.is_multi_value();
  const Vector& elements = is_list ? values.elements() : values;
  VectorBuilder result(kStrings);
  std::string bytes;
  NestedWriter writer(bytes);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t first = is_list ? values.offsets()[row] : row;
    const std::size_t end = is_list ? values.offsets()[row + 1] : row + 1;
    if (end - first == 1 && is_null_at(elements, first)) {
      result.append_null();
      continue;
    }
    bytes.clear();
    writer.begin_array();
    for (std::size_t at = first; at < end; ++at) pack_row(elements, at, writer);
    writer.end();
    result.append(std::string_view(bytes));
  }
  return result.finish();
}

Vector to_multi_value(std::span<const Vector> args, std::size_t rows) {
  const Operand<std::string_view> arrays(args[0]);
  VectorBuilder result(kStringType);
  for (std::size_t row = 0; row < rows; ++row) {
    std::vector<Nested> items =
        is_null_at(args[0], row) ? std::vector<Nested>() : Nested(arrays[row]).items();
    if (items.empty()) items.emplace_back();
    for (const Nested item : items) append_converted(item, kStringType, result);
    result.join_last(items.size());
  }
  return result.finish();
}

Expr resolve_to_array(Args args, const TimeZone& zone) {
  Expr& values = args[0];
  if (values.is_call(functions::kArrayToMv)) return std::move(values.args[0]);
  if (values.type.is_nested()) return convert(std::move(values), kStrings, zone);
  return make_call(functions::kMvToArray, kStrings, coerce(std::move(values), kStringType, zone));
}

Expr resolve_to_multi_value(Args args, const TimeZone& zone) {
  if (args[0].type == kStringType) return std::move(args[0]);
  if (args[0].is_call(functions::kMvToArray)) return std::move(args[0].args[0]);
  return make_call(functions::kArrayToMv, kStringType, convert(std::move(args[0]), kStrings, zone));
}

/// The function of arrays of that name, with its result as a multi-value string.
template <const std::string_view& kName>
Expr resolve_through_array(Args args, const TimeZone& zone) {
  return resolve_to_multi_value(arguments(resolve_call(kName, std::move(args), zone)), zone);
}

bool may_hold_null(const Expr& expr) {
  const auto* bytes = std::get_if<std::string>(&expr.value);
  if (bytes == nullptr) return !expr.is_literal() || is_null(expr.value);
  return expr.type.is_array() && std::ranges::any_of(Nested(*bytes), &Nested::is_null);
}

/// Here a string without values holds one NULL, and the answer is never unknown.
template <const std::string_view& kName>
Expr resolve_search(Args args, const TimeZone& zone) {
  if (may_hold_null(args[1]) && args[0].type == kStringType) {
    args[0] = values_or_null(std::move(args[0]));
  }
  return resolve_call(functions::kIsTrue, arguments(resolve_call(kName, std::move(args), zone)));
}

using Keeps = std::function<bool(Nested value)>;

/// NULL if nothing is kept.
void write_kept(Nested values, const Keeps& keeps, NestedWriter& out) {
  std::vector<Nested> items = values.items();
  std::erase_if(items, std::not_fn(std::cref(keeps)));
  if (items.empty()) return;
  out.begin_array();
  for (const Nested item : items) out.add(item);
  out.end();
}

NestedRow keeping(Keeps keeps) {
  return [keeps = std::move(keeps)](NestedArgs args, NestedWriter& out) {
    write_kept(args[0], keeps, out);
  };
}

NestedRow keeping_listed(bool wanted) {
  return [wanted, list = std::string(), listed = std::set<std::string, std::less<>>()](
             NestedArgs args, NestedWriter& out) mutable {
    if (args[1].bytes() != list) {
      list = args[1].bytes();
      listed.clear();
      for (const Nested item : args[1]) listed.emplace(item.bytes());
    }
    write_kept(
        args[0], [&](Nested value) { return listed.contains(value.bytes()) == wanted; }, out);
  };
}

NestedRow prepare_regex(const Expr& call) {
  return keeping([regex = compile_regex(std::get<std::string>(call.args[1].value))](Nested value) {
    return !value.is_null() && matches_whole(*regex, value.as_string());
  });
}

NestedRow prepare_prefix(const Expr& call) {
  return keeping([prefix = std::get<std::string>(call.args[1].value)](Nested value) {
    return !value.is_null() && value.as_string().starts_with(prefix);
  });
}

/// The call itself is of an array and yields one.
template <const std::string_view& kName>
Expr resolve_filter(Args args, const TimeZone& zone) {
  args[0] = convert(std::move(args[0]), kStrings, zone);
  if (kName == kOnly || kName == kNone) args[1] = convert(std::move(args[1]), kStrings, zone);
  Expr kept = make_call(kName, kStrings, std::move(args));
  make_kernel(kept);
  return resolve_to_multi_value(arguments(std::move(kept)), zone);
}

void add_filters(FunctionRegistry& registry) {
  constexpr Parameter::Kind kSetting = Parameter::Kind::kSetting;
  registry.add({.name = kOnly,
                .doc = "The values that are in the array.",
                .parameters = {{"values"}, {"array"}},
                .overloads = {nested_rows(keeping_listed(true))},
                .resolve = resolve_filter<kOnly>,
                .sql = {"MV_FILTER_ONLY"}});
  registry.add({.name = kNone,
                .doc = "The values that are not in the array.",
                .parameters = {{"values"}, {"array"}},
                .overloads = {nested_rows(keeping_listed(false))},
                .resolve = resolve_filter<kNone>,
                .sql = {"MV_FILTER_NONE"}});
  registry.add({.name = kRegex,
                .doc = "The values that a regular expression matches whole.",
                .parameters = {{"values"}, {"pattern", kSetting}},
                .overloads = {prepared_nested_rows(prepare_regex)},
                .resolve = resolve_filter<kRegex>,
                .sql = {"MV_FILTER_REGEX"}});
  registry.add({.name = kPrefix,
                .doc = "The values that start with the prefix.",
                .parameters = {{"values"}, {"prefix", kSetting}},
                .overloads = {prepared_nested_rows(prepare_prefix)},
                .resolve = resolve_filter<kPrefix>,
                .sql = {"MV_FILTER_PREFIX"}});
}

void add_twins_of_array_functions(FunctionRegistry& registry) {
  registry.add({.name = "mv_contains",
                .doc = "Whether the values include x, or every element of x if that is an array.",
                .parameters = {{"values"}, {"x"}},
                .resolve = resolve_search<kContains>,
                .sql = {"MV_CONTAINS"}});
  registry.add({.name = "mv_overlap",
                .doc = "Whether any of the values is in the array.",
                .parameters = {{"values"}, {"array"}},
                .resolve = resolve_search<kOverlap>,
                .sql = {"MV_OVERLAP"}});
  registry.add({.name = "mv_append",
                .doc = "The values, and then x.",
                .parameters = {{"values"}, {"x"}},
                .resolve = resolve_through_array<kAppend>,
                .sql = {"MV_APPEND"}});
  registry.add({.name = "mv_prepend",
                .doc = "x, and then the values.",
                .parameters = {{"x"}, {"values"}},
                .resolve = resolve_through_array<kPrepend>,
                .sql = {"MV_PREPEND"}});
  registry.add({.name = "mv_concat",
                .doc = "The values of both.",
                .parameters = {{"values"}, {"others"}},
                .resolve = resolve_through_array<kConcat>,
                .sql = {"MV_CONCAT"}});
  registry.add({.name = "mv_slice",
                .doc = "As ARRAY_SLICE, for the values of a string.",
                .parameters = {{"values"},
                               {"start"},
                               {.name = "end", .type = kLongType, .fallback = Value()}},
                .resolve = resolve_through_array<kSlice>,
                .sql = {"MV_SLICE"}});
  registry.add({.name = "string_to_mv",
                .doc = "As STRING_TO_ARRAY, with the parts as the values of a string.",
                .parameters = {{"text"}, {"pattern"}},
                .resolve = resolve_through_array<kSplit>,
                .sql = {"STRING_TO_MV"}});
}

}  // namespace

void add_multi_value_functions(FunctionRegistry& registry) {
  registry.add({.name = functions::kMvToArray,
                .doc = "The values of a string as an array; NULL if it has none.",
                .parameters = {{"values"}},
                .overloads = {{.make_kernel = [](const Expr&) -> Kernel { return to_arrays; }}},
                .resolve = resolve_to_array,
                .sql = {"MV_TO_ARRAY"}});
  registry.add(
      {.name = functions::kArrayToMv,
       .doc = "The elements as the values of a multi-value string.",
       .parameters = {{"array"}},
       .overloads = {{.make_kernel = [](const Expr&) -> Kernel { return to_multi_value; }}},
       .resolve = resolve_to_multi_value,
       .sql = {"ARRAY_TO_MV"}});
  add_twins_of_array_functions(registry);
  add_filters(registry);
}

}  // namespace ogham
