#include "sql/request_fields.h"

#include <algorithm>
#include <array>
#include <utility>

#include <boost/json/value.hpp>

#include "base/number_text.h"
#include "base/text_cursor.h"
#include "base/time_text.h"
#include "expr/function.h"
#include "sql/settings.h"

namespace ogham {
namespace {

namespace json = boost::json;

struct ParameterType {
  std::string_view name;
  Type type;
};

constexpr std::array kParameterTypes = std::to_array<ParameterType>({
    {"VARCHAR", kStringType},
    {"CHAR", kStringType},
    {"BIGINT", kLongType},
    {"INTEGER", kLongType},
    {"SMALLINT", kLongType},
    {"TINYINT", kLongType},
    {"DOUBLE", kDoubleType},
    {"DECIMAL", kDoubleType},
    {"REAL", kDoubleType},
    {"FLOAT", kFloatType},
    {"BOOLEAN", kBooleanType},
    {"TIMESTAMP", kTimestampType},
    {"DATE", kTimestampType},
});

Value read_value(const JsonField& value, Type type, const TimeZone& zone) {
  if (value.is_null()) return {};
  if (type == kStringType) return value.scalar_text();
  if (type == kLongType) return value.integer();
  if (type == kBooleanType) return std::int64_t{value.flag()};
  if (type == kTimestampType) return read_time(value, zone);
  return type == kFloatType ? static_cast<float>(value.number()) : value.number();
}

Expr read_array(const JsonField& value) {
  if (value.is_null()) return make_literal({}, kNullType);
  std::vector<Expr> elements;
  for (const JsonField& item : value.items()) {
    const std::string text = item.is_null() ? "" : item.scalar_text();
    Type type = item.is_null() ? kNullType : kStringType;
    if (item.is_number()) type = parse_long(text) ? kLongType : kDoubleType;
    elements.push_back(make_literal(read_value(item, type, {}), type));
  }
  return resolve_call("array", std::move(elements));
}

Expr read_parameter(const JsonField& parameter, const TimeZone& zone) {
  const std::string name = ascii_upper(parameter["type"].text_or(""));
  if (name == "ARRAY") return read_array(parameter["value"]);
  const auto* known = std::ranges::find(kParameterTypes, name, &ParameterType::name);
  if (known == kParameterTypes.end()) {
    parameter["type"].reject("a SQL type such as VARCHAR, BIGINT, DOUBLE or TIMESTAMP");
  }
  return make_literal(read_value(parameter["value"], known->type, zone), known->type);
}

}  // namespace

Millis read_time(const JsonField& field, const TimeZone& zone) {
  const std::optional<Millis> time =
      field.is_number() ? field.integer() : parse_iso_time(field.scalar_text(), zone);
  if (!time || !kEternity.contains(*time)) field.reject("a time like 2024-01-31 08:00:00");
  return *time;
}

std::vector<Expr> read_parameters(const JsonField& parameters, const TimeZone& zone) {
  std::vector<Expr> literals;
  for (const JsonField& item : parameters.items()) literals.push_back(read_parameter(item, zone));
  return literals;
}

json::value context_with_settings(const json::value* given, std::string_view query) {
  json::value context = given == nullptr || given->is_null() ? json::object() : *given;
  if (!context.is_object()) return context;
  for (const auto& [name, value] : parse_settings(query)) {
    context.as_object()[name] =
        std::visit([](const auto& held) { return json::value(held); }, value);
  }
  return context;
}

}  // namespace ogham
