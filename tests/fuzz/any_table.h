#pragma once

#include "plan/catalog.h"

namespace ogham {

/// Whatever its name, a table has one column of each common type.
class AnyTable final : public Catalog {
 public:
  std::shared_ptr<const TableSchema> find_table(std::string_view /*name*/) const override {
    return std::make_shared<TableSchema>(TableSchema{
        .fields = {
            {"__time", kTimestampType}, {"s", kStringType}, {"n", kLongType}, {"x", kDoubleType}}});
  }
  std::vector<std::string> table_names() const override { return {"t"}; }
};

}  // namespace ogham
