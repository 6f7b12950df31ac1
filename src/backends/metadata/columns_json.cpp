#include "backends/metadata/columns_json.h"

#include <algorithm>
#include <array>

#include <boost/json.hpp>

#include "base/error.h"

namespace ogham {
namespace {

namespace json = boost::json;

struct StoredKind {
  TypeKind kind;
  std::string_view name;
};

constexpr std::array kStoredKinds = std::to_array<StoredKind>({
    {TypeKind::kTimestamp, "timestamp"},
    {TypeKind::kLong, "long"},
    {TypeKind::kFloat, "float"},
    {TypeKind::kDouble, "double"},
    {TypeKind::kString, "string"},
    {TypeKind::kJson, "json"},
    {TypeKind::kHllSketch, "hllSketch"},
    {TypeKind::kHyperUnique, "hyperUnique"},
    {TypeKind::kThetaSketch, "thetaSketch"},
    {TypeKind::kQuantilesSketch, "quantilesSketch"},
    {TypeKind::kVariance, "variance"},
    {TypeKind::kTimedLong, "timedLong"},
    {TypeKind::kTimedFloat, "timedFloat"},
    {TypeKind::kTimedDouble, "timedDouble"},
    {TypeKind::kTimedString, "timedString"},
});

Field parse_column(const json::object& column) {
  const std::string_view type = column.at("type").as_string();
  const auto* stored = std::ranges::find(kStoredKinds, type, &StoredKind::name);
  if (stored == kStoredKinds.end()) {
    fail(ErrorKind::kUnsupported, "A segment has a column of type {}, which needs a newer Ogham.",
         type);
  }
  Field field = {.name = std::string(column.at("name").as_string()), .type = {stored->kind}};
  if (const json::value* depth = column.if_contains("arrayDepth")) {
    field.type.array_depth = depth->to_number<std::uint8_t>();
  }
  return field;
}

}  // namespace

std::string format_columns(const std::vector<Field>& fields) {
  json::array columns;
  for (const Field& field : fields) {
    const auto* stored = std::ranges::find(kStoredKinds, field.type.kind, &StoredKind::kind);
    ensure(stored != kStoredKinds.end(), "a segment has a column of a type that is never stored");
    json::object column = {{"name", field.name}, {"type", stored->name}};
    if (field.type.array_depth > 0) column["arrayDepth"] = field.type.array_depth;
    columns.emplace_back(std::move(column));
  }
  return json::serialize(columns);
}

std::vector<Field> parse_columns(std::string_view json) {
  try {
    const json::value columns = json::parse(json, {}, {.allow_invalid_utf8 = true});
    std::vector<Field> fields;
    for (const json::value& column : columns.as_array()) {
      fields.push_back(parse_column(column.as_object()));
    }
    return fields;
  } catch (const boost::system::system_error& error) {
    fail(ErrorKind::kCorrupt, "The metadata store holds a damaged list of columns: {}.",
         error.code().message());
  }
}

}  // namespace ogham
