#include "roles/broker/sys/system_tables.h"

#include <array>
#include <ranges>

#include "roles/broker/sys/table.h"

namespace ogham {
namespace {

std::span<const SystemTable> all_tables() {
  static const std::array kTables = {rejected_rows_table(),   segments_table(),
                                     server_segments_table(), servers_table(),
                                     supervisors_table(),     tasks_table()};
  return kTables;
}

const SystemTable* find(std::string_view name) {
  const auto found = std::ranges::find(all_tables(), name, &SystemTable::name);
  return found == all_tables().end() ? nullptr : &*found;
}

}  // namespace

std::vector<std::string> system_table_names() {
  return {std::from_range, all_tables() | std::views::transform(&SystemTable::name)};
}

std::shared_ptr<const TableSchema> system_table_schema(std::string_view name, const View& view) {
  const SystemTable* table = find(name);
  if (table == nullptr) return nullptr;
  constexpr std::uint64_t kFewRows = 100;
  TableSchema schema = {.fields = table->fields, .estimated_rows = kFewRows};
  if (table->grows_with_segments) {
    for (const auto& [datasource, used] : view.tables)
      schema.estimated_rows += used->used_segments();
  }
  return std::make_shared<const TableSchema>(std::move(schema));
}

std::unique_ptr<BatchStream> read_system_table(std::string_view name, std::vector<Field> fields,
                                               ClusterFacts facts) {
  return stream_of(find(name)->read(std::move(fields), std::move(facts)));
}

}  // namespace ogham
