#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "expr/lookup.h"
#include "vector/type.h"

namespace ogham {

struct TableSchema {
  std::vector<Field> fields;  // The union of the segments' columns, widened; kTimeColumn first.
  std::uint64_t estimated_rows = 0;
};

/// The datasources and lookups that a query may name.
class Catalog : public Lookups {
 public:
  /// Null if there is no such datasource.
  virtual std::shared_ptr<const TableSchema> find_table(std::string_view name) const = 0;
  virtual std::vector<std::string> table_names() const = 0;

  /// The same for the schema sys, whose tables have no time column.
  virtual std::shared_ptr<const TableSchema> find_system_table(std::string_view /*name*/) const {
    return nullptr;
  }
  virtual std::vector<std::string> system_table_names() const { return {}; }
};

}  // namespace ogham
