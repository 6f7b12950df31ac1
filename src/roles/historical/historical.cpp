#include "roles/historical/historical.h"

namespace ogham {

ColumnSizes Historical::column_sizes(std::string_view datasource) const {
  ColumnSizes sizes;
  for (const SegmentId& id : segments_.ids_of(datasource)) {
    try {
      add_column_sizes(cache_.path_of(id), sizes);
    } catch (const Error&) {
      const bool was_dropped_meanwhile = find(id) == nullptr;
      if (!was_dropped_meanwhile) throw;
    }
  }
  return sizes;
}

}  // namespace ogham
