#include "roles/broker/avatica/signature.h"

#include <map>
#include <string>

#include <boost/json/value.hpp>

#include "base/number_text.h"
#include "base/time_text.h"
#include "expr/conversion.h"
#include "sql/information_schema.h"

namespace ogham::avatica {
namespace {

namespace json = boost::json;

/// How the driver holds a value, and the class that it says its objects have.
struct JavaType {
  std::string_view representation;
  std::string_view class_name;
  int precision = 0;
};

JavaType java_type(Type type) {
  if (type.is_array()) return {"ARRAY", "java.sql.Array"};
  if (type == kBooleanType) return {"BOOLEAN", "java.lang.Boolean", 1};
  if (type == kTimestampType) return {"NUMBER", "java.sql.Timestamp", 3};
  if (type == kDateType) return {"NUMBER", "java.sql.Date"};
  if (type.is_numeric()) return {"NUMBER", "java.lang.Number", type == kLongType ? 19 : 15};
  return {type == kStringType ? "STRING" : "OBJECT", "java.lang.String"};
}

json::object type_json(Type type) {
  json::object described = {{"type", type.is_array() ? "array" : "scalar"},
                            {"id", jdbc_code(type)},
                            {"name", type.sql_name()},
                            {"rep", java_type(type).representation}};
  if (type.is_array()) {
    // The driver has no arrays of NULL, and times within arrays are milliseconds.
    const Type element = type.element();
    const bool is_long = element == kNullType || is_time(element);
    described["component"] = type_json(is_long ? kLongType : element);
  }
  return described;
}

json::object column_json(const Field& field, std::size_t place) {
  constexpr int kNullable = 1;
  const JavaType java = java_type(field.type);
  return {{"ordinal", place},
          {"label", field.name},
          {"columnName", field.name},
          {"type", type_json(field.type)},
          {"columnClassName", java.class_name},
          {"precision", java.precision},
          {"scale", 0},
          {"displaySize", 0},
          {"nullable", kNullable},
          {"signed", true},
          {"caseSensitive", true},
          {"searchable", true},
          {"readOnly", true},
          {"catalogName", ""},
          {"schemaName", ""},
          {"tableName", ""}};
}

/// The driver gives the time on a clock, which the query reads in its own zone.
std::string clock_text(const JsonField& value, Millis unit) {
  const std::int64_t count = value.integer();
  if (count < kEternity.start / unit || count >= kEternity.end / unit) value.reject("a time");
  std::string text;
  append_iso_time(text, count * unit, TimeZone());
  text.pop_back();
  return text;
}

json::value plain_value(const JsonField& value) {
  return parse_json(value.json_text(), "A parameter");
}

}  // namespace

json::object make_signature(std::string_view sql, std::span<const Field> fields,
                            std::size_t parameters) {
  json::array columns;
  for (const Field& field : fields) columns.push_back(column_json(field, columns.size()));
  // A parameter takes the type of its value.
  json::array marks;
  while (marks.size() < parameters) {
    marks.push_back(json::object{{"name", "?" + std::to_string(marks.size())},
                                 {"parameterType", jdbc_code(kJsonType)},
                                 {"typeName", "ANY"},
                                 {"className", "java.lang.Object"}});
  }
  return {{"sql", sql},
          {"columns", std::move(columns)},
          {"parameters", std::move(marks)},
          {"cursorFactory", {{"style", "LIST"}}},
          {"statementType", "SELECT"}};
}

json::object to_parameter(const JsonField& typed_value) {
  static const std::map<std::string, std::string_view> kSqlTypes = {
      {"STRING", "VARCHAR"},  {"CHARACTER", "VARCHAR"}, {"CHAR", "VARCHAR"},
      {"BOOLEAN", "BOOLEAN"}, {"BYTE", "BIGINT"},       {"SHORT", "BIGINT"},
      {"INTEGER", "BIGINT"},  {"INT", "BIGINT"},        {"LONG", "BIGINT"},
      {"FLOAT", "FLOAT"},     {"DOUBLE", "DOUBLE"},     {"ARRAY", "ARRAY"}};
  constexpr std::string_view kPrimitive = "PRIMITIVE_";

  if (typed_value.is_null()) typed_value.invalid("has not been set");
  const JsonField value = typed_value["value"];
  // The SQL API gives only a NULL array no type.
  if (value.is_null()) return {{"type", "ARRAY"}, {"value", nullptr}};
  std::string type = typed_value["type"].text();
  if (type.starts_with(kPrimitive)) type.erase(0, kPrimitive.size());
  if (type == "NUMBER") type = parse_long(value.scalar_text()) ? "LONG" : "DOUBLE";
  if (type == "JAVA_SQL_TIMESTAMP" || type == "JAVA_UTIL_DATE" || type == "JAVA_SQL_DATE") {
    return {{"type", "TIMESTAMP"},
            {"value", clock_text(value, type == "JAVA_SQL_DATE" ? kMillisPerDay : 1)}};
  }
  const auto known = kSqlTypes.find(type);
  if (known == kSqlTypes.end()) {
    typed_value["type"].unsupported("text, numbers, booleans, dates, timestamps and arrays");
  }
  return {{"type", known->second}, {"value", plain_value(value)}};
}

}  // namespace ogham::avatica
