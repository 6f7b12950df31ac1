#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "vector/type.h"

namespace ogham {

/// A segment's columns as the metadata store keeps them: [{"name":"page","type":"string"}], with
/// "arrayDepth" for arrays.
std::string format_columns(const std::vector<Field>& fields);

/// Throws kCorrupt, or kUnsupported for a type from a newer Ogham.
std::vector<Field> parse_columns(std::string_view json);

}  // namespace ogham
