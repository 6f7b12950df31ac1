#include "ingest/infer/spec.h"

#include <boost/json/value.hpp>

#include "base/text_cursor.h"

namespace ogham {
namespace {

namespace json = boost::json;

json::object delimited_format_json(const DelimitedFormat& format) {
  json::object spec = {{"type", format.quoted ? "csv" : "tsv"},
                       {"delimiter", format.delimiter},
                       {"listDelimiter", format.list_delimiter},
                       {"skipHeaderRows", format.skipped_lines},
                       {"findColumnsFromHeader", format.columns.empty()},
                       {"columns", json::array(format.columns.begin(), format.columns.end())}};
  if (format.decimal_mark != 0) spec["decimalMark"] = std::string(1, format.decimal_mark);
  json::object& aliases = spec["headerAliases"].emplace_object();
  for (const auto& [name, field] : format.header_aliases) aliases[name] = field;
  return spec;
}

}  // namespace

json::object input_format_json(const InputFormat& format) {
  if (const auto* columnar = std::get_if<ColumnarFormat>(&format)) {
    return {{"type", ascii_lower(columnar->name())}};
  }
  const auto* delimited = std::get_if<DelimitedFormat>(&format);
  json::object spec =
      delimited == nullptr ? json::object{{"type", "json"}} : delimited_format_json(*delimited);
  if (const std::string encoding = encoding_of(format); !encoding.empty())
    spec["encoding"] = encoding;
  return spec;
}

json::object timestamp_spec_json(const std::optional<InferredTime>& time) {
  if (time) return {{"column", time->column}, {"format", time->format}};
  return {{"column", kTimeColumn}, {"missingValue", kTimeOfUntimedRows}};
}

json::object dimensions_spec_json(std::span<const InferredColumn> columns) {
  json::object spec;
  json::array& dimensions = spec["dimensions"].emplace_array();
  for (const InferredColumn& column : columns) {
    json::object dimension = {{"name", column.field.name}, {"type", type_name(column.field.type)}};
    if (column.field.type == kStringType) dimension["multiValueHandling"] = "array";
    if (column.field.type.is_array()) {
      dimension["type"] = "auto";
      dimension["castToType"] = column.field.type.native_name();
    }
    dimensions.push_back(std::move(dimension));
  }
  return spec;
}

}  // namespace ogham
