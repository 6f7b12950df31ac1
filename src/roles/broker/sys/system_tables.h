#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "net/auth/caller.h"
#include "roles/broker/locations.h"
#include "roles/directory.h"
#include "timeline/rules.h"
#include "vector/batch.h"

// Druid's schema sys. A table is made as it is read, and only in the columns asked for.

namespace ogham {

using Historicals = std::map<std::string, Inventory::Server>;

/// What the tables are made of. Those of segments and servers never call on the metadata store.
struct ClusterFacts {
  std::shared_ptr<const View> view;
  std::shared_ptr<const Historicals> historicals;
  std::shared_ptr<const RuleBook> rules;
  const SegmentLocations& locations;
  const Directory& directory;
  Notices notices;
  MetadataStore& metadata;
  const Caller& caller;  // The tables leave out the datasources that it may not read.
};

std::vector<std::string> system_table_names();

/// Null if there is no such table.
std::shared_ptr<const TableSchema> system_table_schema(std::string_view name, const View& view);

/// Some columns of a table that exists.
std::unique_ptr<BatchStream> read_system_table(std::string_view name, std::vector<Field> fields,
                                               ClusterFacts facts);

}  // namespace ogham
