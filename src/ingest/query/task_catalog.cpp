#include "ingest/query/task_catalog.h"

#include <algorithm>
#include <utility>

#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "formats/json_field.h"
#include "ingest/task_spec.h"

namespace ogham {
namespace {

namespace json = boost::json;

// Nobody has counted them. The planner must not hold a file in memory for a join.
constexpr std::uint64_t kExternalRowsGuess = 1'000'000'000;

std::vector<ExternalColumn> columns_of(const ExternalInput& input) {
  if (input.signature.empty() == input.columns.empty()) {
    fail(ErrorKind::kInvalidInput,
         "EXTERN needs its columns once: as in EXTEND (page VARCHAR, added BIGINT) after it, or as "
         "JSON in a third argument.");
  }
  if (input.signature.empty()) return input.columns;
  std::vector<ExternalColumn> columns;
  const json::value signature = parse_json(input.signature, "The signature of EXTERN");
  for (const JsonField& column : JsonField(&signature, "signature").items()) {
    columns.push_back({.name = column["name"].text(), .type = column["type"].text()});
  }
  return columns;
}

Type type_of(const ExternalColumn& column) {
  for (const Type type : kDimensionTypes) {
    if (equal_ignoring_case(column.type, type.native_name())) return type;
  }
  fail(ErrorKind::kUnsupported,
       "EXTERN cannot read \"{}\" as {}. It reads STRING, LONG, FLOAT, DOUBLE, an ARRAY<> of one "
       "of those, and COMPLEX<json>.",
       column.name, column.type);
}

/// Text without a header has the columns in their order.
void name_delimited_columns(json::value& format, std::span<const Field> fields) {
  const JsonField given(&format, "inputFormat");
  const std::string type = given["type"].text();
  if ((type != "csv" && type != "tsv") || !given["columns"].is_null()) return;
  json::array& names = format.as_object()["columns"].emplace_array();
  for (const Field& field : fields) names.emplace_back(field.name);
}

}  // namespace

std::shared_ptr<const TableSchema> TaskCatalog::find_table(std::string_view name) const {
  const StoredTable& table = stored_.table(std::string(name));
  if (table.chunks.empty()) return nullptr;
  TableSchema schema = {.fields = fields_of(table.chunks)};
  for (const StoredChunk& chunk : table.chunks) {
    for (const SegmentRecord& segment : chunk.segments) schema.estimated_rows += segment.rows;
  }
  return std::make_shared<const TableSchema>(std::move(schema));
}

Plan TaskCatalog::scan_external(const ExternalInput& input) {
  std::vector<Field> fields;
  for (const ExternalColumn& column : columns_of(input)) {
    if (std::ranges::contains(fields, column.name, &Field::name)) {
      fail(ErrorKind::kInvalidInput, "EXTERN has two columns named \"{}\".", column.name);
    }
    fields.push_back({.name = column.name, .type = type_of(column)});
  }
  const json::value source = parse_json(input.source, "The inputSource of EXTERN");
  json::value format = parse_json(input.format, "The inputFormat of EXTERN");
  name_delimited_columns(format, fields);
  const std::string name = fmt::format("EXTERN {}", external_.size() + 1);
  external_[name] = {.source = parse_input_source(JsonField(&source, "inputSource")),
                     .format = parse_input_format(JsonField(&format, "inputFormat"))};
  return {
      .step = ScanStep{.datasource = name, .estimated_rows = kExternalRowsGuess, .is_system = true},
      .fields = std::move(fields)};
}

}  // namespace ogham
