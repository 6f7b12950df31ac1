#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "base/error.h"
#include "expr/comparison.h"
#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/kernel_tools.h"
#include "expr/functions/nested_kernel.h"
#include "expr/functions/regex.h"
#include "vector/nested_text.h"
#include "vector/nested_vectors.h"

namespace ogham {
namespace {

using Args = std::vector<Expr>;
using Long = std::int64_t;

constexpr std::string_view kArray = "array";
constexpr std::string_view kLength = "array_length";
constexpr std::string_view kOffset = "array_offset";
constexpr std::string_view kOrdinal = "array_ordinal";
constexpr std::string_view kOffsetOf = "array_offset_of";
constexpr std::string_view kOrdinalOf = "array_ordinal_of";
constexpr std::string_view kContains = "array_contains";
constexpr std::string_view kOverlap = "array_overlap";
constexpr std::string_view kScalarIn = "scalar_in_array";
constexpr std::string_view kConcat = "array_concat";
constexpr std::string_view kSetAddAll = "array_set_add_all";
constexpr std::string_view kSlice = "array_slice";
constexpr std::string_view kToString = "array_to_string";
constexpr std::string_view kFromString = "string_to_array";

// One row of each function.

template <typename Items>
void write_array(const Items& items, NestedWriter& out) {
  out.begin_array();
  for (const Nested item : items) out.add(item);
  out.end();
}

bool any_is_null(NestedArgs args) {
  return std::ranges::any_of(args, &Nested::is_null);
}

void length(NestedArgs args, NestedWriter& out) {
  if (!args[0].is_null()) out.add(Long{std::ranges::distance(args[0])});
}

NestedRow element_counted_from(Long first) {
  return [first](NestedArgs args, NestedWriter& out) {
    if (any_is_null(args)) return;
    Long place = first;
    for (const Nested item : args[0]) {
      if (place++ == args[1].as_long()) out.add(item);
    }
  };
}

NestedRow place_counted_from(Long first) {
  return [first](NestedArgs args, NestedWriter& out) {
    const std::vector<Nested> items = args[0].items();
    const auto found = std::ranges::find(items, args[1]);
    if (found != items.end()) out.add(Long{first + (found - items.begin())});
  };
}

/// Whether all of the second array's elements are in the first, or else whether any is.
NestedRow shares_elements(bool needs_all) {
  return [needs_all](NestedArgs args, NestedWriter& out) {
    if (any_is_null(args)) return;
    std::vector<Nested> held = args[0].items();
    std::ranges::sort(held, {}, &Nested::bytes);
    const auto is_held = [&held](Nested item) {
      return std::ranges::binary_search(held, item.bytes(), {}, &Nested::bytes);
    };
    out.add_boolean(needs_all ? std::ranges::all_of(args[1], is_held)
                              : std::ranges::any_of(args[1], is_held));
  };
}

void scalar_in(NestedArgs args, NestedWriter& out) {
  const bool found = std::ranges::contains(args[1].items(), args[0]);
  if (found || !any_is_null(args)) out.add_boolean(found);
}

void concat(NestedArgs args, NestedWriter& out) {
  if (any_is_null(args)) return;
  std::vector<Nested> items = args[0].items();
  items.append_range(args[1].items());
  write_array(items, out);
}

void set_add_all(NestedArgs args, NestedWriter& out) {
  if (args[0].is_null()) return;
  std::vector<Nested> items = args[0].items();
  items.append_range(args[1].items());
  std::ranges::sort(items, {}, &Nested::bytes);
  items.erase(std::ranges::unique(items).begin(), items.end());
  write_array(items, out);
}

void slice(NestedArgs args, NestedWriter& out) {
  if (any_is_null(args.first(2))) return;
  std::vector<Nested> items = args[0].items();
  const Long start = args[1].as_long();
  const Long end = args[2].is_null() ? std::ssize(items) : args[2].as_long();
  if (start < 0 || start > std::ssize(items) || start > end) return;
  check_text_size(static_cast<double>(end) * sizeof(Nested));
  items.resize(end);
  write_array(std::span(items).subspan(start), out);
}

NestedRow prepare_join(const Expr& call) {
  return [type = call.args[0].type](NestedArgs args, NestedWriter& out) {
    const std::vector<Nested> items = args[0].items();
    if (args[0].is_null() || (items.size() == 1 && items[0].is_null())) return;
    const std::string separator = args[1].is_null() ? "" : args[1].as_string();
    std::string text;
    std::string_view before;
    for (const Nested item : items) {
      text += std::exchange(before, separator);
      text += item.kind() == Nested::Kind::kString ? item.as_string() : to_json(item, type);
      check_text_size(static_cast<double>(text.size()));
    }
    out.add(std::string_view(text));
  };
}

NestedRow prepare_split(const Expr& call) {
  return [regex = Compiled<re2::RE2>(call, compile_regex)](NestedArgs args,
                                                           NestedWriter& out) mutable {
    if (any_is_null(args)) return;
    const std::string text = args[0].as_string();
    out.begin_array();
    for (const std::string_view part : split_at(regex.get(args[1].as_string()), text)) {
      out.add(part);
    }
    out.end();
  };
}

// Their types.

Expr resolve_array(Args args, const TimeZone& zone) {
  const Type element = unify(args, zone);
  return make_call(kArray, checked_array_type(element), std::move(args));
}

Expr array_of_one(Expr element, const TimeZone& zone) {
  return resolve_call(kArray, arguments(std::move(element)), zone);
}

/// The type as which values are looked for among `elements`.
Type type_for_search(Type elements, Type sought) {
  if (sought == kStringType && elements.is_numeric()) return widen(elements, kDoubleType);
  return elements == kFloatType && sought.is_numeric() ? elements : widen(elements, sought);
}

template <const std::string_view& kName>
Expr resolve_element(Args args, const TimeZone& zone) {
  args[0] = as_array(std::move(args[0]), zone);
  args[1] = coerce(std::move(args[1]), kLongType, zone);
  const Type element = args[0].type.element();
  return make_call(kName, element, std::move(args));
}

/// `args[array]` is searched for the other argument.
Expr resolve_search(std::string_view name, Type result, Args args, std::size_t array,
                    const TimeZone& zone) {
  Expr& sought = args[1 - array];
  args[array] = as_array(std::move(args[array]), zone);
  const Type element = type_for_search(args[array].type.element(), sought.type);
  args[array] = convert(std::move(args[array]), element.array(), zone);
  sought = convert(std::move(sought), element, zone);
  return make_call(name, result, std::move(args));
}

template <const std::string_view& kName>
Expr resolve_place(Args args, const TimeZone& zone) {
  return resolve_search(kName, kLongType, std::move(args), 0, zone);
}

/// The elements of a constant array that has some and no NULL. Otherwise nothing.
Args plain_elements(const Expr& array) {
  const auto* bytes = std::get_if<std::string>(&array.value);
  if (bytes == nullptr || std::ranges::any_of(Nested(*bytes), &Nested::is_null)) return {};
  const Vector elements = unpack_arrays(Vector::constant(array.type, array.value, 1)).elements();
  Args literals;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    literals.push_back(make_literal(elements.value_at(i), elements.type()));
  }
  return literals;
}

// Constants become IN and =, which a scan answers from its indexes.
Expr resolve_scalar_in(Args args, const TimeZone& zone) {
  args[1] = as_array(std::move(args[1]), zone);
  Args literals = plain_elements(args[1]);
  if (literals.empty()) return resolve_search(kScalarIn, kBooleanType, std::move(args), 1, zone);
  return make_membership(std::move(args[0]), std::move(literals), zone);
}

template <const std::string_view& kName>
Expr resolve_sharing(Args args, const TimeZone& zone) {
  if (kName == kOverlap && args[0].is_literal()) std::swap(args[0], args[1]);
  args[0] = as_array(std::move(args[0]), zone);
  const bool is_element = args[1].type.array_depth < args[0].type.array_depth &&
                          (args[1].is_literal() || args[1].type != kStringType);
  args[1] =
      is_element ? array_of_one(std::move(args[1]), zone) : as_array(std::move(args[1]), zone);
  const Type type = type_for_search(args[0].type.element(), args[1].type.element()).array();
  for (Expr& arg : args) arg = convert(std::move(arg), type, zone);

  const bool is_rewritten =
      args[0].is_call(functions::kMvToArray) && (kName == kOverlap || is_small(args[0]));
  Args literals = is_rewritten ? plain_elements(args[1]) : Args();
  if (literals.empty()) return make_call(kName, kBooleanType, std::move(args));
  const Expr& values = args[0].args[0];
  if (kName == kOverlap) return make_membership(values, std::move(literals));
  for (Expr& literal : literals) {
    literal = make_comparison(Comparison::kEqual, values, std::move(literal));
  }
  return make_conjunction(std::move(literals));
}

/// Both arguments become arrays of the type of `args[leading]`, or of the other if that has none.
Expr resolve_union(std::string_view name, Args args, std::size_t leading, const TimeZone& zone) {
  for (Expr& arg : args) arg = as_array(std::move(arg), zone);
  const Type type = args[args[leading].type.kind == TypeKind::kNull ? 1 - leading : leading].type;
  for (Expr& arg : args) arg = convert(std::move(arg), type, zone);
  return make_call(name, type, std::move(args));
}

// Unlike a single element, a second array is not cut down to integers.
template <const std::string_view& kName>
Expr resolve_add_all(Args args, const TimeZone& zone) {
  if (args[0].type == kLongType.array() && args[1].type == kDoubleType.array()) {
    args[0] = convert(std::move(args[0]), args[1].type, zone);
  }
  return resolve_union(kName, std::move(args), 0, zone);
}

template <const std::string_view& kName>
Expr resolve_add(Args args, const TimeZone& zone) {
  args[1] = array_of_one(std::move(args[1]), zone);
  return resolve_union(kName, std::move(args), 0, zone);
}

Expr resolve_prepend(Args args, const TimeZone& zone) {
  args[0] = array_of_one(std::move(args[0]), zone);
  return resolve_union(kConcat, std::move(args), 1, zone);
}

Expr resolve_length(Args args, const TimeZone& zone) {
  return make_call(kLength, kLongType, as_array(std::move(args[0]), zone));
}

Expr resolve_slice(Args args, const TimeZone& zone) {
  args[0] = as_array(std::move(args[0]), zone);
  for (Expr& bound : std::span(args).subspan(1)) bound = coerce(std::move(bound), kLongType, zone);
  const Type type = args[0].type;
  return make_call(kSlice, type, std::move(args));
}

Expr resolve_join(Args args, const TimeZone& zone) {
  return make_call(
      kToString, kStringType,
      arguments(as_array(std::move(args[0]), zone), coerce(std::move(args[1]), kStringType, zone)));
}

Expr resolve_split(Args args, const TimeZone& zone) {
  for (Expr& arg : args) arg = coerce(std::move(arg), kStringType, zone);
  Expr call = make_call(kFromString, kStringType.array(), std::move(args));
  prepare_split(call);
  return call;
}

void add_readers(FunctionRegistry& registry) {
  registry.add({.name = kLength,
                .doc = "The number of elements.",
                .parameters = {{"array"}},
                .overloads = {nested_rows(length)},
                .resolve = resolve_length,
                .sql = {"ARRAY_LENGTH", "MV_LENGTH"}});
  registry.add({.name = kOffset,
                .doc = "The element at that place, counted from 0; NULL if there is none.",
                .parameters = {{"array"}, {"place"}},
                .overloads = {nested_rows(element_counted_from(0))},
                .resolve = resolve_element<kOffset>,
                .sql = {"ARRAY_OFFSET", "MV_OFFSET"}});
  registry.add({.name = kOrdinal,
                .doc = "The element at that place, counted from 1; NULL if there is none.",
                .parameters = {{"array"}, {"place"}},
                .overloads = {nested_rows(element_counted_from(1))},
                .resolve = resolve_element<kOrdinal>,
                .sql = {"ARRAY_ORDINAL", "MV_ORDINAL"}});
  registry.add({.name = kOffsetOf,
                .doc = "Where x first is, counted from 0; NULL if it is absent.",
                .parameters = {{"array"}, {"x"}},
                .overloads = {nested_rows(place_counted_from(0))},
                .resolve = resolve_place<kOffsetOf>,
                .sql = {"ARRAY_OFFSET_OF", "MV_OFFSET_OF"}});
  registry.add({.name = kOrdinalOf,
                .doc = "Where x first is, counted from 1; NULL if it is absent.",
                .parameters = {{"array"}, {"x"}},
                .overloads = {nested_rows(place_counted_from(1))},
                .resolve = resolve_place<kOrdinalOf>,
                .sql = {"ARRAY_ORDINAL_OF", "MV_ORDINAL_OF"}});
  registry.add({.name = kContains,
                .doc = "Whether the array holds x, or every element of x if that is an array.",
                .parameters = {{"array"}, {"x"}},
                .overloads = {nested_rows(shares_elements(true))},
                .resolve = resolve_sharing<kContains>,
                .sql = {"ARRAY_CONTAINS"}});
  registry.add({.name = kOverlap,
                .doc = "Whether the arrays share an element, which may be NULL.",
                .parameters = {{"array"}, {"other"}},
                .overloads = {nested_rows(shares_elements(false))},
                .resolve = resolve_sharing<kOverlap>,
                .sql = {"ARRAY_OVERLAP"}});
  registry.add({.name = kScalarIn,
                .doc = "Whether the array holds x. NULL if x is NULL and the array holds no NULL.",
                .parameters = {{"x"}, {"array"}},
                .overloads = {nested_rows(scalar_in)},
                .resolve = resolve_scalar_in,
                .sql = {"SCALAR_IN_ARRAY"}});
  registry.add({.name = kToString,
                .doc = "The elements as text, with the separator between them.",
                .parameters = {{"array"}, {"separator"}},
                .overloads = {prepared_nested_rows(prepare_join)},
                .resolve = resolve_join,
                .sql = {"ARRAY_TO_STRING", "MV_TO_STRING"}});
}

void add_makers(FunctionRegistry& registry) {
  registry.add({.name = kArray,
                .doc = "An array of the values, converted to one type.",
                .parameters = {{"x", Parameter::Kind::kRepeated}},
                .overloads = {nested_rows(write_array<NestedArgs>)},
                .resolve = resolve_array,
                .syntax = "ARRAY[...]"});
  registry.add({.name = kConcat,
                .doc = "The elements of both arrays, as the type of the first, or as DOUBLEs if "
                       "one has those and the other BIGINTs.",
                .parameters = {{"array"}, {"other"}},
                .overloads = {nested_rows(concat)},
                .resolve = resolve_add_all<kConcat>,
                .sql = {"ARRAY_CONCAT"}});
  registry.add({.name = "array_append",
                .doc = "The array with x at its end, as the array's type.",
                .parameters = {{"array"}, {"x"}},
                .resolve = resolve_add<kConcat>,
                .sql = {"ARRAY_APPEND"}});
  registry.add({.name = "array_prepend",
                .doc = "The array with x at its start, as the array's type.",
                .parameters = {{"x"}, {"array"}},
                .resolve = resolve_prepend,
                .sql = {"ARRAY_PREPEND"}});
  registry.add({.name = kSetAddAll,
                .doc = "The distinct elements of both arrays, sorted.",
                .parameters = {{"array"}, {"other"}},
                .overloads = {nested_rows(set_add_all)},
                .resolve = resolve_add_all<kSetAddAll>});
  registry.add({.name = "array_set_add",
                .doc = "The distinct elements of the array and x, sorted.",
                .parameters = {{"array"}, {"x"}},
                .resolve = resolve_add<kSetAddAll>});
  registry.add({.name = kSlice,
                .doc = "The elements from start up to end, counted from 0, with NULLs for those "
                       "beyond the array. NULL if start is outside it or after end.",
                .parameters = {{"array"},
                               {"start"},
                               {.name = "end", .type = kLongType, .fallback = Value()}},
                .overloads = {nested_rows(slice)},
                .resolve = resolve_slice,
                .sql = {"ARRAY_SLICE"}});
  registry.add({.name = kFromString,
                .doc = "The parts of the text between matches of a regular expression, but for "
                       "empty ones at its end.",
                .parameters = {{"text"}, {"pattern"}},
                .overloads = {prepared_nested_rows(prepare_split)},
                .resolve = resolve_split,
                .sql = {"STRING_TO_ARRAY"}});
}

}  // namespace

void add_array_functions(FunctionRegistry& registry) {
  add_readers(registry);
  add_makers(registry);
}

}  // namespace ogham
