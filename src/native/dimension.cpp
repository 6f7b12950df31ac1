#include "native/dimension.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "expr/conversion.h"
#include "native/extraction.h"
#include "native/values.h"

namespace ogham::native {
namespace {

bool is_filtered(const JsonField& spec) {
  const std::string type = spec.is_text() ? "" : spec["type"].text_or("");
  return type == "listFiltered" || type == "regexFiltered" || type == "prefixFiltered";
}

/// The spec that filtered ones delegate to in the end.
JsonField innermost(JsonField spec) {
  while (is_filtered(spec.required())) spec = spec["delegate"];
  return spec;
}

/// Before its conversion to the output type.
Expr value_of(const JsonField& spec, const Scope& scope) {
  if (spec.is_text()) return scope.column(spec.text());
  const std::string type = spec["type"].text_or("default");
  if (is_filtered(spec)) {
    Expr text = as_text(value_of(spec["delegate"], scope));
    if (type == "regexFiltered") return keep_matching(spec, std::move(text));
    if (type == "prefixFiltered") return keep_prefixed(spec, std::move(text));
    return keep_listed(spec, spec["isWhitelist"].flag_or(true), std::move(text));
  }
  if (type != "default" && type != "extraction" && type != "lookup") {
    spec["type"].unsupported(
        "default, extraction, lookup, listFiltered, regexFiltered or prefixFiltered");
  }
  Expr value = scope.column(spec["dimension"].text());
  if (type == "default") return value;
  if (type == "lookup") return bind_lookup(spec, spec["name"], as_text(std::move(value)), scope);
  return bind_extraction(spec["extractionFn"].required(), std::move(value), scope);
}

bool keeps_null(const JsonField& spec) {
  if (!is_filtered(spec)) return true;
  if (spec["type"].text() != "listFiltered") return false;
  const bool is_listed = std::ranges::any_of(spec["values"].items(), &JsonField::is_null);
  return is_listed == spec["isWhitelist"].flag_or(true) && keeps_null(spec["delegate"]);
}

}  // namespace

Output bind_dimension(const JsonField& spec, const Scope& scope) {
  const JsonField inner = innermost(spec);
  Expr value = value_of(spec, scope);
  if (inner.is_text()) return {inner.text(), as_text(std::move(value))};
  const Type type =
      inner["outputType"].is_null() ? kStringType : inner["outputType"].parsed(parse_type);
  if (type.is_array()) value = as_array(std::move(value));
  // A time stays one, so that the scan knows its buckets. Results write it as a LONG.
  if (type != kLongType || value.type != kTimestampType) value = as_type(std::move(value), type);
  return {inner["outputName"].text_or(inner["dimension"].text()), std::move(value)};
}

Expr has_values_left(const JsonField& spec, const Scope& scope) {
  if (!is_filtered(spec.required())) return make_boolean(true);
  Expr has_text = negation(call(functions::kIsNull, value_of(spec, scope)));
  if (!keeps_null(spec)) return has_text;
  return call(functions::kOr, std::move(has_text),
              call(functions::kIsNull, value_of(innermost(spec), scope)));
}

Expr keep_listed(const JsonField& spec, bool keeps_listed, Expr text) {
  std::vector<Expr> values;
  for (const JsonField& value : spec["values"].required().items()) {
    values.push_back(value.is_null() ? make_null() : make_text(value.scalar_text()));
  }
  return call(keeps_listed ? "mv_filter_only" : "mv_filter_none", std::move(text),
              array_literal(std::move(values), kStringType));
}

Expr keep_matching(const JsonField& spec, Expr text) {
  return call("mv_filter_regex", std::move(text), make_text(spec["pattern"].text()));
}

Expr keep_prefixed(const JsonField& spec, Expr text) {
  return call("mv_filter_prefix", std::move(text), make_text(spec["prefix"].text()));
}

}  // namespace ogham::native
