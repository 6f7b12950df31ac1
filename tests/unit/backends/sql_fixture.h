#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

#include "backends/metadata/sql_row.h"
#include "backends/under_test.h"

namespace ogham {

using Access = SqlConnection::Access;

/// Makes the table `things (name, data, amount)`.
inline std::unique_ptr<SqlConnection> with_things(std::unique_ptr<SqlConnection> sql) {
  sql->run(fmt::format("CREATE TABLE things (name {} PRIMARY KEY, data {}, amount BIGINT)",
                       sql->dialect().key_type, sql->dialect().bytes_type));
  return sql;
}

inline void add_thing(SqlConnection& sql, std::string_view name, SqlValue data = {},
                      SqlValue amount = {}) {
  sql.run("INSERT INTO things (name, data, amount) VALUES (?, ?, ?)", {name, data, amount});
}

inline std::vector<std::string> names_of_things(SqlConnection& sql) {
  std::vector<std::string> names;
  sql.transact(Access::kRead, [&] {
    names.clear();
    sql.run("SELECT name FROM things ORDER BY name", {},
            [&](auto row) { names.push_back(SqlRow(row).bytes()); });
  });
  return names;
}

}  // namespace ogham
