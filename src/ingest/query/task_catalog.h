#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "formats/input_format.h"
#include "ingest/input_source.h"
#include "ingest/query/stored_data.h"
#include "plan/catalog.h"
#include "sql/sql.h"

namespace ogham {

struct ExternalTable {
  InputSource source;
  InputFormat format;
};

/// What a task's statement may name: datasources, lookups, and the files of EXTERN.
class TaskCatalog final : public Catalog {
 public:
  explicit TaskCatalog(StoredData& stored) : stored_(stored) {}

  std::shared_ptr<const TableSchema> find_table(std::string_view name) const override;
  std::vector<std::string> table_names() const override { return {}; }
  std::shared_ptr<const Lookup> find_lookup(std::string_view name) const override {
    return stored_.lookups().find_lookup(name);
  }

  /// A scan of a system table, whose name external_table() takes. Throws kInvalidInput.
  Plan scan_external(const ExternalInput& input);
  const ExternalTable& external_table(const std::string& name) const { return external_.at(name); }
  const std::map<std::string, ExternalTable>& external_tables() const { return external_; }

 private:
  StoredData& stored_;
  std::map<std::string, ExternalTable> external_;
};

}  // namespace ogham
