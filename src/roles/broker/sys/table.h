#pragma once

#include <algorithm>
#include <functional>
#include <generator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "exec/generated.h"
#include "exec/stream.h"
#include "roles/broker/sys/system_tables.h"
#include "vector/vector_builder.h"

namespace ogham {

struct SystemTable {
  std::string name;
  std::vector<Field> fields;
  bool grows_with_segments = false;
  std::function<Batches(std::vector<Field> wanted, ClusterFacts facts)> read;
};

SystemTable rejected_rows_table();
SystemTable segments_table();
SystemTable server_segments_table();
SystemTable servers_table();
SystemTable supervisors_table();
SystemTable tasks_table();

template <typename Row>
struct SystemColumn {
  std::string name;
  Type type;
  Value (*cell)(const Row& row);
};

/// A BIGINT, from a count or a flag.
template <std::integral T>
Value long_cell(T number) {
  return static_cast<std::int64_t>(number);
}

template <typename T>
Value cell_or_null(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

/// Makes a table of its columns, and of a function that yields its rows.
template <typename Row>
class SystemTableOf {
 public:
  using Rows = std::generator<Row> (*)(const ClusterFacts& facts);

  static SystemTable make(std::string name, Rows rows, std::vector<SystemColumn<Row>> columns) {
    SystemTable table = {.name = std::move(name)};
    for (const SystemColumn<Row>& column : columns)
      table.fields.push_back({column.name, column.type});
    table.read = [rows, columns = std::move(columns)](const std::vector<Field>& wanted,
                                                      ClusterFacts facts) {
      std::vector<SystemColumn<Row>> chosen;
      chosen.reserve(wanted.size());
      for (const Field& field : wanted) {
        chosen.push_back(*std::ranges::find(columns, field.name, &SystemColumn<Row>::name));
      }
      return tabulate(rows, std::move(chosen), std::move(facts));
    };
    return table;
  }

 private:
  static Batches tabulate(Rows make_rows, std::vector<SystemColumn<Row>> columns,
                          ClusterFacts facts) {
    std::vector<VectorBuilder> builders;
    builders.reserve(columns.size());
    for (const SystemColumn<Row>& column : columns) builders.emplace_back(column.type);
    Generated<Row> rows(make_rows(facts));
    while (true) {
      Batch batch;
      for (; batch.rows < kBatchRows; ++batch.rows) {
        const std::optional<Row> row = rows.next();
        if (!row) break;
        for (std::size_t i = 0; i < columns.size(); ++i) {
          builders[i].append_value(columns[i].cell(*row));
        }
      }
      if (batch.rows == 0) break;
      for (VectorBuilder& builder : builders) batch.columns.push_back(builder.finish());
      co_yield std::move(batch);
    }
  }
};

}  // namespace ogham
