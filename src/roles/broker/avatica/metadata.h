#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/json_field.h"

namespace ogham::avatica {

struct MetadataQuery {
  std::string sql;
  std::vector<std::string> parameters;
};

/// The query that answers a call of JDBC's DatabaseMetaData, with its standard columns. Empty if
/// the request is no such call.
std::optional<MetadataQuery> metadata_query(const JsonField& request);

}  // namespace ogham::avatica
