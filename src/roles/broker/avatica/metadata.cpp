#include "roles/broker/avatica/metadata.h"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/format.h>

namespace ogham::avatica {
namespace {

/// In `select`, {0} is a NULL text and {1} a NULL number.
struct Call {
  std::string_view name;
  std::string_view select;
  std::string_view catalog_column;
  std::string_view schema_column;
  std::string_view order;
};

constexpr std::array kCalls = std::to_array<Call>({
    {.name = "getCatalogs",
     .select = "SELECT DISTINCT CATALOG_NAME AS TABLE_CAT FROM INFORMATION_SCHEMA.SCHEMATA",
     .order = "1"},
    {.name = "getSchemas",
     .select = "SELECT SCHEMA_NAME AS TABLE_SCHEM, CATALOG_NAME AS TABLE_CATALOG "
               "FROM INFORMATION_SCHEMA.SCHEMATA",
     .catalog_column = "CATALOG_NAME",
     .schema_column = "SCHEMA_NAME",
     .order = "2, 1"},
    {.name = "getTableTypes",
     .select = "SELECT * FROM (VALUES ('SYSTEM_TABLE'), ('TABLE')) AS t(TABLE_TYPE)",
     .order = "1"},
    {.name = "getTables",
     .select = R"(SELECT TABLE_CATALOG AS TABLE_CAT, TABLE_SCHEMA AS TABLE_SCHEM, TABLE_NAME,
         TABLE_TYPE, {0} AS REMARKS, {0} AS TYPE_CAT, {0} AS TYPE_SCHEM, {0} AS TYPE_NAME,
         {0} AS SELF_REFERENCING_COL_NAME, {0} AS REF_GENERATION
       FROM INFORMATION_SCHEMA.TABLES)",
     .catalog_column = "TABLE_CATALOG",
     .schema_column = "TABLE_SCHEMA",
     .order = "4, 1, 2, 3"},
    {.name = "getColumns",
     .select = R"(SELECT TABLE_CATALOG AS TABLE_CAT, TABLE_SCHEMA AS TABLE_SCHEM, TABLE_NAME,
         COLUMN_NAME, JDBC_TYPE AS DATA_TYPE, DATA_TYPE AS TYPE_NAME,
         NUMERIC_PRECISION AS COLUMN_SIZE, {1} AS BUFFER_LENGTH,
         COALESCE(NUMERIC_SCALE, DATETIME_PRECISION) AS DECIMAL_DIGITS,
         NUMERIC_PRECISION_RADIX AS NUM_PREC_RADIX,
         CASE IS_NULLABLE WHEN 'YES' THEN 1 ELSE 0 END AS NULLABLE, {0} AS REMARKS,
         {0} AS COLUMN_DEF, {1} AS SQL_DATA_TYPE, {1} AS SQL_DATETIME_SUB, {1} AS CHAR_OCTET_LENGTH,
         ORDINAL_POSITION, IS_NULLABLE, {0} AS SCOPE_CATALOG, {0} AS SCOPE_SCHEMA,
         {0} AS SCOPE_TABLE, {1} AS SOURCE_DATA_TYPE, 'NO' AS IS_AUTOINCREMENT,
         'NO' AS IS_GENERATEDCOLUMN
       FROM INFORMATION_SCHEMA.COLUMNS)",
     .catalog_column = "TABLE_CATALOG",
     .schema_column = "TABLE_SCHEMA",
     .order = "1, 2, 3, 17"},
    {.name = "getTypeInfo",
     .select = R"(SELECT name AS TYPE_NAME, code AS DATA_TYPE, digits AS "PRECISION",
         prefix AS LITERAL_PREFIX, RIGHT(prefix, 1) AS LITERAL_SUFFIX, {0} AS CREATE_PARAMS,
         1 AS NULLABLE, name = 'VARCHAR' AS CASE_SENSITIVE, 3 AS SEARCHABLE,
         FALSE AS UNSIGNED_ATTRIBUTE, FALSE AS FIXED_PREC_SCALE, FALSE AS AUTO_INCREMENT,
         name AS LOCAL_TYPE_NAME, 0 AS MINIMUM_SCALE, 0 AS MAXIMUM_SCALE, {1} AS SQL_DATA_TYPE,
         {1} AS SQL_DATETIME_SUB, 10 AS NUM_PREC_RADIX
       FROM (VALUES ('BIGINT', -5, 19, NULL), ('FLOAT', 6, 15, NULL), ('DOUBLE', 8, 15, NULL),
         ('VARCHAR', 12, NULL, ''''), ('BOOLEAN', 16, 1, NULL), ('DATE', 91, NULL, 'DATE '''),
         ('TIMESTAMP', 93, 3, 'TIMESTAMP '''), ('ARRAY', 2003, NULL, NULL))
         AS t(name, code, digits, prefix))",
     .order = "2"},
});

}  // namespace

std::optional<MetadataQuery> metadata_query(const JsonField& request) {
  const auto* call = std::ranges::find(kCalls, request["request"].text(), &Call::name);
  if (call == kCalls.end()) return std::nullopt;
  MetadataQuery query = {.sql = fmt::format(fmt::runtime(call->select), "CAST(NULL AS VARCHAR)",
                                            "CAST(NULL AS BIGINT)") +
                                " WHERE TRUE"};
  const auto require = [&](std::string_view field, std::string_view column, std::string_view test) {
    if (column.empty() || request[field].is_null()) return;
    query.sql += fmt::format(" AND {} {}", column, test);
    query.parameters.push_back(request[field].text());
  };
  constexpr std::string_view kLike = R"(LIKE ? ESCAPE '\')";
  require("catalog", call->catalog_column, "= ?");
  require("schemaPattern", call->schema_column, kLike);
  require("tableNamePattern", "TABLE_NAME", kLike);
  require("columnNamePattern", "COLUMN_NAME", kLike);
  if (const JsonField types = request["typeList"]; !types.is_null()) {
    query.sql += " AND (FALSE";
    for (const std::string& type : types.texts()) {
      query.sql += " OR TABLE_TYPE = ?";
      query.parameters.push_back(type);
    }
    query.sql += ')';
  }
  query.sql += fmt::format(" ORDER BY {}", call->order);
  return query;
}

}  // namespace ogham::avatica
