#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "segment/writer.h"
#include "vector/json_path.h"

// Beside a JSON column, a segment has a column for each path of keys that leads to a scalar or an
// array. It holds those values, and NULL where the path leads to an object or to nothing.

namespace ogham {

/// Whether a path is of keys alone, and so may have a column.
bool may_have_column(const JsonPath& path);

/// What Segment::find_column takes. It is not valid UTF-8, so no other column has it.
std::string path_column_name(std::string_view column, const JsonPath& path);
bool is_path_column_name(std::string_view name);
/// For people, as in payload.user.id. Any other name stays as it is.
std::string readable_column_name(std::string_view name);

struct PathColumns {
  /// Each is a LONG, DOUBLE or STRING column if all of its values are one of those, or else JSON.
  std::vector<EncodedColumn> columns;
  bool are_all = true;  // Otherwise there were too many, and the rarest have none.
};

PathColumns encode_paths(std::string_view column, const StringRows& json, bool indexed);

}  // namespace ogham
