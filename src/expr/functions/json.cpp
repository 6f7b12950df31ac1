#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "base/error.h"
#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/nested_kernel.h"
#include "expr/functions/regex.h"
#include "expr/functions/utf8.h"
#include "vector/json_path.h"
#include "vector/nested_text.h"
#include "vector/nested_vectors.h"

namespace ogham {
namespace {

using Args = std::vector<Expr>;
using Members = std::vector<Nested::Member>;

constexpr std::string_view kQuery = "json_query";
constexpr std::string_view kKeys = "json_keys";
constexpr std::string_view kPaths = "json_paths";
constexpr std::string_view kObject = "json_object";
constexpr std::string_view kMerge = "json_merge";
constexpr std::string_view kParse = "parse_json";
constexpr std::string_view kTryParse = "try_parse_json";
constexpr std::string_view kToString = "to_json_string";

/// For a function of what lies at the path that is its second argument.
Overload at_path(void (*write)(Nested found, NestedWriter& out)) {
  const auto compile = [](std::string_view text) {
    return std::make_shared<const JsonPath>(JsonPath::parse(text));
  };
  const auto prepare = [write, compile](const Expr& call) -> NestedRow {
    return [write, path = Compiled<JsonPath>(call, compile)](NestedArgs args,
                                                             NestedWriter& out) mutable {
      if (!args[1].is_null()) write(path.get(args[1].as_string()).find_in(args[0]), out);
    };
  };
  return prepared_nested_rows(prepare, Conversion::kNeeded);
}

void write_whole(Nested found, NestedWriter& out) {
  out.add(found);
}

void write_keys(Nested found, NestedWriter& out) {
  if (!found.is_object() && !found.is_array()) return;
  out.begin_array();
  if (found.is_array()) {
    const std::int64_t size = std::ranges::distance(found);
    for (std::int64_t index = 0; index < size; ++index) out.add(index);
  }
  for (const Nested::Member& member : found.members()) out.add(std::string_view(member.key));
  out.end();
}

// An array of scalars counts as one value.
void list_paths(Nested value, JsonPath& path, NestedWriter& out) {
  const auto descend = [&](JsonPath::Step step, Nested inner) {
    path.steps.push_back(std::move(step));
    list_paths(inner, path, out);
    path.steps.pop_back();
  };
  if (value.is_object()) {
    for (const Nested::Member& member : value.members()) descend(member.key, Nested(member.value));
  } else if (type_of(value) == kJsonType) {
    std::int64_t index = 0;
    for (const Nested item : value) descend(index++, item);
  } else {
    out.add(std::string_view(path.to_string()));
  }
}

void paths(NestedArgs args, NestedWriter& out) {
  JsonPath path;
  out.begin_array();
  list_paths(args[0], path, out);
  out.end();
}

void write_object(const Members& members, NestedWriter& out) {
  out.begin_object();
  for (const Nested::Member& member : members) {
    out.add(std::string_view(member.key));
    out.add(Nested(member.value));
  }
  out.end();
}

void object(NestedArgs args, NestedWriter& out) {
  Members members;
  for (std::size_t i = 0; i < args.size(); i += 2) {
    if (args[i].is_null()) fail(ErrorKind::kInvalidInput, "A key of JSON_OBJECT is NULL.");
    const std::string key = args[i].as_string();
    std::erase_if(members, [&key](const Nested::Member& member) { return member.key == key; });
    members.push_back({.key = key, .value = args[i + 1].bytes()});
  }
  write_object(members, out);
}

/// Objects merge key by key and arrays follow one another. Otherwise `later` counts.
void write_merged(Nested earlier, Nested later, NestedWriter& out) {
  if (earlier.is_array() && later.is_array()) {
    out.begin_array();
    for (const Nested item : earlier) out.add(item);
    for (const Nested item : later) out.add(item);
    out.end();
    return;
  }
  if (!earlier.is_object() || !later.is_object()) {
    out.add(later);
    return;
  }
  Members added = later.members();
  out.begin_object();
  for (const Nested::Member& member : earlier.members()) {
    out.add(std::string_view(member.key));
    const auto twin = std::ranges::find(added, member.key, &Nested::Member::key);
    if (twin == added.end()) {
      out.add(Nested(member.value));
    } else {
      write_merged(Nested(member.value), Nested(twin->value), out);
      added.erase(twin);
    }
  }
  for (const Nested::Member& member : added) {
    out.add(std::string_view(member.key));
    out.add(Nested(member.value));
  }
  out.end();
}

void merge(NestedArgs args, NestedWriter& out) {
  if (std::ranges::any_of(args, &Nested::is_null)) return;
  std::string merged(args[0].bytes());
  for (const Nested later : args.subspan(1)) {
    const std::string earlier = std::exchange(merged, {});
    NestedWriter writer(merged);
    write_merged(Nested(earlier), later, writer);
  }
  out.add(Nested(merged));
}

void parse(NestedArgs args, NestedWriter& out) {
  if (args[0].is_null()) return;
  const bool is_text = args[0].kind() == Nested::Kind::kString;
  const std::string text = is_text ? args[0].as_string() : to_json(args[0]);
  const auto packed = is_text ? pack_json(text) : std::unexpected("it is not a string");
  if (!packed) {
    fail(ErrorKind::kInvalidInput,
         "PARSE_JSON cannot read '{}': {}. TRY_PARSE_JSON gives NULL for such text.",
         utf16_prefix(text, 60), packed.error());
  }
  out.add(Nested(*packed));
}

void try_parse(NestedArgs args, NestedWriter& out) {
  if (args[0].kind() != Nested::Kind::kString) return;
  if (const auto packed = pack_json(args[0].as_string())) out.add(Nested(*packed));
}

void to_text(NestedArgs args, NestedWriter& out) {
  if (!args[0].is_null()) out.add(std::string_view(to_json(args[0])));
}

template <const std::string_view& kName, Type kResult>
Expr resolve_at_path(Args args, const TimeZone& zone) {
  args[1] = coerce(std::move(args[1]), kStringType, zone);
  Expr call = make_call(kName, kResult, std::move(args));
  make_kernel(call);
  return call;
}

template <const std::string_view& kName, Type kResult>
Expr resolve_any(Args args, const TimeZone& /*zone*/) {
  return make_call(kName, kResult, std::move(args));
}

Expr resolve_object(Args args, const TimeZone& zone) {
  if (args.size() % 2 != 0)
    fail(ErrorKind::kInvalidInput, "JSON_OBJECT needs a value for each key.");
  for (std::size_t key = 0; key < args.size(); key += 2) {
    args[key] = coerce(std::move(args[key]), kStringType, zone);
  }
  return make_call(kObject, kJsonType, std::move(args));
}

Expr resolve_merge(Args args, const TimeZone& zone) {
  for (Expr& arg : args) {
    if (arg.type == kStringType) arg = resolve_call(kParse, arguments(std::move(arg)), zone);
  }
  return make_call(kMerge, kJsonType, std::move(args));
}

void add_readers(FunctionRegistry& registry) {
  registry.add({.name = functions::kJsonValue,
                .doc = "The scalar at the path: as VARCHAR, or as the type that RETURNING names or "
                       "that its place needs. NULL if it does not convert. Booleans are 1 and 0.",
                .parameters = {{"json"}, {"path"}},
                .overloads = {at_path(write_whole)},
                .resolve = resolve_at_path<functions::kJsonValue, kStringType>,
                .sql = {"JSON_VALUE"}});
  registry.add({.name = kQuery,
                .doc = "The JSON at the path.",
                .parameters = {{"json"}, {"path"}},
                .overloads = {at_path(write_whole)},
                .resolve = resolve_at_path<kQuery, kJsonType>,
                .sql = {"JSON_QUERY"}});
  registry.add({.name = "json_query_array",
                .doc = "The elements of the array at the path, or anything else there as the one "
                       "element, as an array of JSON.",
                .parameters = {{"json"}, {"path"}},
                .resolve = resolve_at_path<kQuery, kJsonType.array()>,
                .sql = {"JSON_QUERY_ARRAY"}});
  registry.add({.name = kKeys,
                .doc = "The keys of the object at the path, or the indexes of an array.",
                .parameters = {{"json"}, {"path"}},
                .overloads = {at_path(write_keys)},
                .resolve = resolve_at_path<kKeys, kStringType.array()>,
                .sql = {"JSON_KEYS"}});
  registry.add({.name = kPaths,
                .doc = "The paths that lead to a scalar or to an array of scalars.",
                .parameters = {{"json"}},
                .overloads = {nested_rows(paths)},
                .resolve = resolve_any<kPaths, kStringType.array()>,
                .sql = {"JSON_PATHS"}});
  registry.add({.name = kToString,
                .doc = "x as JSON text.",
                .parameters = {{"x"}},
                .overloads = {nested_rows(to_text)},
                .resolve = resolve_any<kToString, kStringType>,
                .sql = {"TO_JSON_STRING"}});
}

void add_makers(FunctionRegistry& registry) {
  registry.add({.name = kObject,
                .doc = "An object. SQL writes each pair as KEY k VALUE v, or as k: v.",
                .parameters = {{"pairs", Parameter::Kind::kRepeated}},
                .overloads = {nested_rows(object)},
                .resolve = resolve_object,
                .sql = {"JSON_OBJECT"}});
  registry.add({.name = kMerge,
                .doc = "JSON values or their texts as one: objects merge, arrays follow one "
                       "another, and otherwise the later counts.",
                .parameters = {{"json"}, {"other"}, {"more", Parameter::Kind::kRepeated}},
                .overloads = {nested_rows(merge)},
                .resolve = resolve_merge,
                .sql = {"JSON_MERGE"}});
  registry.add({.name = kParse,
                .doc = "The JSON that the text spells. Anything else is an error.",
                .parameters = {{"text"}},
                .overloads = {nested_rows(parse)},
                .resolve = resolve_any<kParse, kJsonType>,
                .sql = {"PARSE_JSON"}});
  registry.add({.name = kTryParse,
                .doc = "The JSON that the text spells, or else NULL.",
                .parameters = {{"text"}},
                .overloads = {nested_rows(try_parse)},
                .resolve = resolve_any<kTryParse, kJsonType>,
                .sql = {"TRY_PARSE_JSON"}});
}

}  // namespace

void add_json_functions(FunctionRegistry& registry) {
  add_readers(registry);
  add_makers(registry);
}

}  // namespace ogham
