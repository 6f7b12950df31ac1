#include "sql/information_schema.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/text_cursor.h"
#include "expr/function.h"
#include "plan/builder.h"
#include "plan/lookup_table.h"
#include "sql/errors.h"

namespace ogham {
namespace {

using namespace std::string_literals;

/// Its cells by the names of their columns. The others are NULL.
using Row = std::map<std::string_view, Value>;

struct InformationTable {
  std::string_view name;
  std::vector<Field> fields;
  std::vector<Row> (*rows)(const Catalog& catalog);
};

std::span<const InformationTable> information_tables();

struct KnownTable {
  std::string schema;
  std::string name;
  std::vector<Field> fields;
};

std::vector<KnownTable> known_tables(const Catalog& catalog) {
  std::vector<KnownTable> tables;
  for (const std::string& name : catalog.table_names()) {
    tables.emplace_back("druid", name, catalog.find_table(name)->fields);
  }
  for (const InformationTable& table : information_tables()) {
    tables.emplace_back(std::string(kInformationSchema), std::string(table.name), table.fields);
  }
  for (const std::string& name : catalog.lookup_names()) {
    tables.emplace_back("lookup", name, lookup_fields());
  }
  for (const std::string& name : catalog.system_table_names()) {
    tables.emplace_back("sys", name, catalog.find_system_table(name)->fields);
  }
  return tables;
}

Value yes_or_no(bool answer) {
  return answer ? "YES"s : "NO"s;
}

std::vector<Row> schema_rows(const Catalog& /*catalog*/) {
  std::vector<Row> rows;
  for (const std::string& schema : {"druid"s, std::string(kInformationSchema), "lookup"s, "sys"s}) {
    rows.push_back({{"CATALOG_NAME", "druid"s}, {"SCHEMA_NAME", schema}});
  }
  return rows;
}

Row names_of_table(const KnownTable& table) {
  return {{"TABLE_CATALOG", "druid"s}, {"TABLE_SCHEMA", table.schema}, {"TABLE_NAME", table.name}};
}

std::vector<Row> table_rows(const Catalog& catalog) {
  std::vector<Row> rows;
  for (const KnownTable& table : known_tables(catalog)) {
    Row& row = rows.emplace_back(names_of_table(table));
    const bool is_lookup = table.schema == "lookup";
    row["TABLE_TYPE"] = table.schema == "druid" || is_lookup ? "TABLE"s : "SYSTEM_TABLE"s;
    row["IS_JOINABLE"] = row["IS_BROADCAST"] = yes_or_no(is_lookup);
  }
  return rows;
}

void describe_type(Type type, Row& row) {
  row["DATA_TYPE"] = type.sql_name();
  row["JDBC_TYPE"] = jdbc_code(type);
  if (type.is_numeric()) {
    row["NUMERIC_PRECISION"] = std::int64_t{type == kLongType ? 19 : 15};
    row["NUMERIC_PRECISION_RADIX"] = std::int64_t{10};
  }
  if (type == kLongType) row["NUMERIC_SCALE"] = std::int64_t{0};
  if (type == kTimestampType) row["DATETIME_PRECISION"] = std::int64_t{3};
  if (type == kStringType) row["CHARACTER_SET_NAME"] = "UTF-8"s;
}

std::vector<Row> column_rows(const Catalog& catalog) {
  std::vector<Row> rows;
  for (const KnownTable& table : known_tables(catalog)) {
    for (const auto& [place, field] : std::views::enumerate(table.fields)) {
      Row& row = rows.emplace_back(names_of_table(table));
      row["COLUMN_NAME"] = field.name;
      row["ORDINAL_POSITION"] = place + 1;
      row["COLUMN_DEFAULT"] = ""s;
      row["IS_NULLABLE"] = yes_or_no(field.name != kTimeColumn);
      describe_type(field.type, row);
    }
  }
  return rows;
}

std::vector<Row> routine_rows(const Catalog& /*catalog*/) {
  std::vector<Row> rows;
  const auto add = [&rows](std::string_view name, bool aggregates, Value signature) {
    rows.push_back({{"ROUTINE_CATALOG", "druid"s},
                    {"ROUTINE_SCHEMA", std::string(kInformationSchema)},
                    {"ROUTINE_NAME", ascii_upper(name)},
                    {"ROUTINE_TYPE", "FUNCTION"s},
                    {"IS_AGGREGATOR", yes_or_no(aggregates)},
                    {"SIGNATURES", std::move(signature)}});
  };
  for (const ScalarFunction& function : FunctionRegistry::instance().all()) {
    for (const std::string_view name : function.sql) add(name, false, function.usage());
  }
  for (const AggregateFunction& function : aggregate_functions()) add(function.name, true, {});
  for (const WindowFunction& function : window_functions()) add(function.name, true, {});
  return rows;
}

Field text(std::string name) {
  return {.name = std::move(name), .type = kStringType};
}

Field number(std::string name) {
  return {.name = std::move(name), .type = kLongType};
}

std::span<const InformationTable> information_tables() {
  static const auto kTables = std::to_array<InformationTable>({
      {"COLUMNS",
       {text("TABLE_CATALOG"), text("TABLE_SCHEMA"), text("TABLE_NAME"), text("COLUMN_NAME"),
        number("ORDINAL_POSITION"), text("COLUMN_DEFAULT"), text("IS_NULLABLE"), text("DATA_TYPE"),
        number("CHARACTER_MAXIMUM_LENGTH"), number("CHARACTER_OCTET_LENGTH"),
        number("NUMERIC_PRECISION"), number("NUMERIC_PRECISION_RADIX"), number("NUMERIC_SCALE"),
        number("DATETIME_PRECISION"), text("CHARACTER_SET_NAME"), text("COLLATION_NAME"),
        number("JDBC_TYPE")},
       column_rows},
      {"ROUTINES",
       {text("ROUTINE_CATALOG"), text("ROUTINE_SCHEMA"), text("ROUTINE_NAME"), text("ROUTINE_TYPE"),
        text("IS_AGGREGATOR"), text("SIGNATURES")},
       routine_rows},
      {"SCHEMATA",
       {text("CATALOG_NAME"), text("SCHEMA_NAME"), text("SCHEMA_OWNER"),
        text("DEFAULT_CHARACTER_SET_CATALOG"), text("DEFAULT_CHARACTER_SET_SCHEMA"),
        text("DEFAULT_CHARACTER_SET_NAME"), text("SQL_PATH")},
       schema_rows},
      {"TABLES",
       {text("TABLE_CATALOG"), text("TABLE_SCHEMA"), text("TABLE_NAME"), text("TABLE_TYPE"),
        text("IS_JOINABLE"), text("IS_BROADCAST")},
       table_rows},
  });
  return kTables;
}

}  // namespace

std::int64_t jdbc_code(Type type) {
  static const std::map<TypeKind, std::int64_t> kCodes = {
      {TypeKind::kNull, 0},       {TypeKind::kBoolean, 16}, {TypeKind::kLong, -5},
      {TypeKind::kFloat, 6},      {TypeKind::kDouble, 8},   {TypeKind::kString, 12},
      {TypeKind::kTimestamp, 93}, {TypeKind::kDate, 91}};
  constexpr std::int64_t kArray = 2003;
  constexpr std::int64_t kOther = 1111;
  if (type.is_scalar()) return kCodes.at(type.kind);
  return type.is_array() ? kArray : kOther;
}

Plan information_table(std::string_view name, TextPosition position, const Catalog& catalog) {
  const std::span<const InformationTable> tables = information_tables();
  const auto table = std::ranges::find(tables, name, &InformationTable::name);
  if (table == tables.end()) {
    const std::vector<std::string_view> names(
        std::from_range, tables | std::views::transform(&InformationTable::name));
    fail_at(position, "There is no table \"{}\" in {}.{}", name, kInformationSchema,
            suggestion(name, names));
  }
  std::vector<std::vector<Value>> rows;
  for (Row& row : table->rows(catalog)) {
    std::vector<Value>& cells = rows.emplace_back();
    for (const Field& field : table->fields) cells.push_back(std::move(row[field.name]));
  }
  return make_values(table->fields, rows);
}

}  // namespace ogham
