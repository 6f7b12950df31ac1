#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace ogham {

struct ColumnSize {
  std::uint64_t value_bytes = 0;
  std::uint64_t dictionary_bytes = 0;
  std::uint64_t index_bytes = 0;
};

using ColumnSizes = std::map<std::string, ColumnSize>;

/// Adds what the footer of the segment file at `path` says. A JSON column includes the columns of
/// its paths.
void add_column_sizes(const std::string& path, ColumnSizes& sizes);

}  // namespace ogham
