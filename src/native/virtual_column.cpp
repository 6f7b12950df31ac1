#include "native/virtual_column.h"

#include <string_view>
#include <utility>
#include <vector>

#include "expr/conversion.h"
#include "native/dimension.h"
#include "native/expression.h"
#include "native/values.h"
#include "vector/json_path.h"

namespace ogham::native {
namespace {

/// jq writes .a."b c"[0] or .a["b c"][0] for JSONPath's $.a['b c'][0].
JsonPath parse_jq_path(std::string_view text) {
  std::string path = "$";
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    const std::size_t closing = rest.find('"', 2);
    if ((rest.starts_with(".\"") || rest.starts_with("[\"")) && closing != std::string_view::npos) {
      path += JsonPath{{std::string(rest.substr(2, closing - 2))}}.to_string().substr(1);
      at += closing + (rest.front() == '[' ? 1 : 0);
    } else if (rest != "." && !rest.starts_with(".[") && rest.front() != '?') {
      path += rest.front();
    }
  }
  return JsonPath::parse(path);
}

JsonPath read_path(const JsonField& spec) {
  if (spec["pathParts"].is_null()) {
    return spec["path"].parsed(spec["useJqSyntax"].flag_or(false) ? parse_jq_path
                                                                  : JsonPath::parse);
  }
  JsonPath path;
  for (const JsonField& part : spec["pathParts"].items()) {
    const std::string type = part["type"].text();
    if (type == "field") {
      path.steps.emplace_back(part["field"].text());
    } else if (type == "arrayElement") {
      path.steps.emplace_back(part["index"].integer());
    } else {
      part["type"].reject("field or arrayElement");
    }
  }
  return path;
}

Expr nested_field(const JsonField& spec, const Scope& scope) {
  const bool is_raw = spec["processFromRaw"].flag_or(false);
  Type type = is_raw ? kJsonType : kStringType;
  if (!spec["expectedType"].is_null()) type = spec["expectedType"].parsed(parse_type);
  const std::string_view function =
      is_raw || type.kind == TypeKind::kJson ? "json_query" : functions::kJsonValue;
  return as_type(call(function, as_type(scope.column(spec["columnName"].text()), kJsonType),
                      make_text(read_path(spec).to_string())),
                 type);
}

Expr expression(const JsonField& spec, const Scope& scope) {
  Expr value = bind_expression(spec["expression"], scope);
  if (spec["outputType"].is_null()) return value;
  return as_type(std::move(value), spec["outputType"].parsed(parse_type));
}

}  // namespace

std::string virtual_column_name(const JsonField& spec) {
  return spec[spec["type"].text() == "nested-field" ? "outputName" : "name"].text();
}

Expr bind_virtual_column(const JsonField& spec, const Scope& scope) {
  const std::string type = spec["type"].text();
  if (type == "expression") return expression(spec, scope);
  if (type == "nested-field") return nested_field(spec, scope);
  const auto delegate = [&] { return as_text(bind_dimension(spec["delegate"], scope).value); };
  if (type == "mv-filtered")
    return keep_listed(spec, spec["isAllowList"].flag_or(true), delegate());
  if (type == "mv-regex-filtered") return keep_matching(spec, delegate());
  if (type == "mv-prefix-filtered") return keep_prefixed(spec, delegate());
  spec["type"].unsupported("expression, nested-field or mv-filtered");
}

}  // namespace ogham::native
