#include "native/extraction.h"

#include <string>
#include <utility>
#include <vector>

#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "expr/lookup.h"
#include "native/calls.h"
#include "native/times.h"
#include "native/values.h"

namespace ogham::native {
namespace {

Expr text_or_null(const JsonField& field) {
  return field.is_null() ? make_literal({}, kStringType) : make_text(field.scalar_text());
}

Expr real(double value) {
  return make_literal(value, kDoubleType);
}

Expr only_if(Expr condition, Expr text) {
  return call(functions::kCase, std::move(condition), std::move(text));
}

Expr extract_match(const JsonField& function, Expr text) {
  const Expr pattern = make_text(function["expr"].text());
  Expr matches = call("regexp_like", text, pattern);
  Expr group = call("regexp_extract", text, pattern, make_long(function["index"].integer_or(1, 0)));
  const bool replaces = function["replaceMissingValue"].flag_or(false);
  return call(functions::kCase, std::move(matches), std::move(group),
              replaces ? text_or_null(function["replaceMissingValueWith"]) : std::move(text));
}

Expr extract_substring(const JsonField& function, Expr text) {
  return call("substring", std::move(text),
              call("add", make_long(function["index"].integer(0)), make_long(1)),
              make_long(function["length"].integer_or(-1, -1)));
}

Expr format_time(const JsonField& function, Expr value) {
  const std::string locale = ascii_lower(function["locale"].text_or("en"));
  if (locale != "en" && !locale.starts_with("en-") && !locale.starts_with("en_")) {
    function["locale"].unsupported("English (en)");
  }
  const bool as_millis = function["asMillis"].flag_or(false);
  Expr time = value.type == kStringType && !as_millis ? call("time_parse", std::move(value))
                                                      : as_time(std::move(value));
  if (!function["granularity"].is_null()) {
    time = read_granularity(function["granularity"]).floor(std::move(time));
  }
  if (as_millis && function["format"].is_null()) return as_text(std::move(time));
  return call("time_format", std::move(time), text_or_null(function["format"]),
              text_or_null(function["timeZone"]));
}

Expr reformat_time(const JsonField& function, Expr text) {
  Expr time = call("time_parse", text, make_text(function["timeFormat"].text()));
  Expr formatted = call("time_format", std::move(time), make_text(function["resultFormat"].text()));
  return call(functions::kCoalesce, std::move(formatted), std::move(text));
}

Expr format_text(const JsonField& function, Expr text) {
  const auto format = [&function](Expr value) {
    return call("string_format", make_text(function["format"].text()), std::move(value));
  };
  const std::string nulls = ascii_lower(function["nullHandling"].text_or("nullString"));
  if (nulls == "nullstring") return format(std::move(text));
  if (nulls == "emptystring") {
    return format(call(functions::kCoalesce, std::move(text), make_text("")));
  }
  if (nulls != "returnnull")
    function["nullHandling"].reject("nullString, emptyString or returnNull");
  return only_if(negation(call(functions::kIsNull, text)), format(text));
}

Expr change_case(const JsonField& function, std::string_view name, Expr text) {
  // Only these languages have their own rules for case.
  const std::string language = ascii_lower(function["locale"].text_or("")).substr(0, 2);
  if (language == "tr" || language == "az" || language == "lt") {
    function["locale"].unsupported("a locale without case rules of its own");
  }
  return call(name, std::move(text));
}

Expr bucket(const JsonField& function, Expr text) {
  const Expr size = real(function["size"].is_null() ? 1 : function["size"].number());
  const Expr offset = real(function["offset"].is_null() ? 0 : function["offset"].number());
  Expr number = call("subtract", as_type(std::move(text), kDoubleType), offset);
  Expr index = call("floor", call("divide", std::move(number), size));
  const Expr start = call("add", call("multiply", std::move(index), size), offset);
  const Expr whole = as_type(start, kLongType);
  return call(functions::kCase, compare(Comparison::kEqual, start, whole), as_text(whole),
              as_text(start));
}

Expr through_map(const JsonField& lookup, Expr key) {
  if (lookup.required()["type"].text_or("map") != "map") lookup["type"].unsupported("map");
  const JsonField map = lookup["map"].required();
  LookupEntries entries;
  for (const std::string& name : map.field_names()) {
    if (!map[name].is_null()) entries.emplace_back(name, map[name].scalar_text());
  }
  return apply_map(std::move(entries), std::move(key));
}

Expr extract_from_text(const JsonField& function, Expr text, const Scope& scope) {
  const std::string type = function["type"].text();
  if (type == "regex") return extract_match(function, std::move(text));
  if (type == "partial") {
    return only_if(call("regexp_like", text, make_text(function["expr"].text())), text);
  }
  if (type == "searchQuery") return only_if(bind_search(function["query"].required(), text), text);
  if (type == "substring") return extract_substring(function, std::move(text));
  if (type == "strlen") return as_text(call("length", std::move(text)));
  if (type == "time") return reformat_time(function, std::move(text));
  if (type == "lookup") return bind_lookup(function, {nullptr, {}}, std::move(text), scope);
  if (type == "registeredLookup") {
    return bind_lookup(function, function["lookup"].required(), std::move(text), scope);
  }
  if (type == "stringFormat") return format_text(function, std::move(text));
  if (type == "upper" || type == "lower") return change_case(function, type, std::move(text));
  if (type == "bucket") return bucket(function, std::move(text));
  if (type == "identity") return text;
  function["type"].unsupported(
      "regex, partial, searchQuery, substring, strlen, timeFormat, time, lookup, registeredLookup, "
      "cascade, stringFormat, upper, lower or bucket");
}

}  // namespace

Expr bind_extraction(const JsonField& function, Expr value, const Scope& scope) {
  if (function.is_null()) return value;
  refuse_javascript(function, "another extraction function, or a virtual column");
  check_copies(value, 4);
  const std::string type = function["type"].text();
  if (type == "timeFormat") return format_time(function, std::move(value));
  if (type != "cascade") return extract_from_text(function, as_text(std::move(value)), scope);
  for (const JsonField& step : function["extractionFns"].required().items()) {
    value = bind_extraction(step.required(), std::move(value), scope);
  }
  return as_text(std::move(value));
}

Expr bind_lookup(const JsonField& spec, const JsonField& registered, Expr key, const Scope& scope) {
  const JsonField replacement = spec["replaceMissingValueWith"];
  const bool retains = spec["retainMissingValue"].flag_or(false);
  if (retains && !replacement.text_or("").empty()) {
    replacement.invalid("cannot be given with retainMissingValue");
  }
  Expr value = registered.is_null() ? through_map(spec["lookup"], key)
                                    : look_up(registered.text(), key, scope);
  if (!retains && replacement.is_null()) return value;
  return call(functions::kCoalesce, std::move(value),
              retains ? std::move(key) : text_or_null(replacement));
}

Expr bind_search(const JsonField& query, Expr text) {
  const std::string type = query["type"].text_or("all");
  if (type == "all") return make_boolean(true);
  if (type == "regex")
    return call("regexp_like", std::move(text), make_text(query["pattern"].text()));
  if (type != "contains" && type != "insensitive_contains" && type != "fragment") {
    query["type"].unsupported("contains, insensitive_contains, fragment, regex or all");
  }
  const bool minds_case = type != "insensitive_contains" &&
                          query["caseSensitive"].flag_or(query["case_sensitive"].flag_or(false));
  const std::vector<JsonField> parts =
      type == "fragment" ? query["values"].required().items() : std::vector{query["value"]};
  check_copies(text, parts.size());
  std::vector<Expr> conditions;
  conditions.reserve(parts.size());
  for (const JsonField& part : parts) {
    conditions.push_back(call(minds_case ? "contains_string" : "icontains_string", text,
                              make_text(part.scalar_text())));
  }
  return conjunction_on(text, std::move(conditions));
}

}  // namespace ogham::native
