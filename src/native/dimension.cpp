#include "native/dimension.h"

#include <utility>
#include <vector>

#include "expr/conversion.h"
#include "native/extraction.h"
#include "native/values.h"

namespace ogham::native {
namespace {

Output bind_filtered(const JsonField& spec, const std::string& type, const Scope& scope) {
  Output output = bind_dimension(spec["delegate"], scope);
  const Type output_type = output.value.type;
  Expr text = as_text(std::move(output.value));
  if (type == "listFiltered") {
    text = keep_listed(spec, spec["isWhitelist"].flag_or(true), std::move(text));
  } else if (type == "regexFiltered") {
    text = keep_matching(spec, std::move(text));
  } else {
    text = keep_prefixed(spec, std::move(text));
  }
  output.value = as_type(std::move(text), output_type);
  return output;
}

}  // namespace

Output bind_dimension(const JsonField& spec, const Scope& scope) {
  if (spec.required().is_text()) return {spec.text(), as_text(scope.column(spec.text()))};
  const std::string type = spec["type"].text_or("default");
  if (type == "listFiltered" || type == "regexFiltered" || type == "prefixFiltered") {
    return bind_filtered(spec, type, scope);
  }
  if (type != "default" && type != "extraction" && type != "lookup") {
    spec["type"].unsupported(
        "default, extraction, lookup, listFiltered, regexFiltered or prefixFiltered");
  }
  const std::string column = spec["dimension"].text();
  Expr value = scope.column(column);
  if (type == "extraction") {
    value = bind_extraction(spec["extractionFn"].required(), std::move(value), scope);
  } else if (type == "lookup") {
    value = bind_lookup(spec, spec["name"], as_text(std::move(value)), scope);
  }
  const Type output_type =
      spec["outputType"].is_null() ? kStringType : spec["outputType"].parsed(parse_type);
  if (output_type.is_array()) value = as_array(std::move(value));
  // A time stays one, so that the scan knows its buckets. Results write it as a LONG.
  if (output_type != kLongType || value.type != kTimestampType) {
    value = as_type(std::move(value), output_type);
  }
  return {spec["outputName"].text_or(column), std::move(value)};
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
