#include "roles/historical/column_sizes.h"

#include "base/file.h"
#include "segment/layout.h"
#include "segment/path_columns.h"

namespace ogham {
namespace {

/// A path's column is named by its JSON column and then its keys, with the same mark before each.
std::string owner_of(const std::string& column) {
  if (!is_path_column_name(column)) return column;
  return column.substr(1, column.find(column.front(), 1) - 1);
}

}  // namespace

void add_column_sizes(const std::string& path, ColumnSizes& sizes) {
  const MappedFile file(path);
  for (const ColumnLayout& column : read_layout(file.bytes()).columns) {
    ColumnSize& size = sizes[owner_of(column.field.name)];
    for (const PartLayout& part : column.parts) {
      if (part.kind == PartKind::kDictionary) {
        size.dictionary_bytes += part.size;
      } else if (part.kind == PartKind::kIndex) {
        size.index_bytes += part.size;
      } else {
        size.value_bytes += part.size;
      }
    }
  }
}

}  // namespace ogham
