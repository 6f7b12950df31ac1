#include "backends/metadata/migrations.h"

#include <fmt/format.h>

#include "backends/metadata/schema.h"
#include "backends/metadata/sql_row.h"
#include "base/error.h"

namespace ogham {

void migrate(SqlConnection& connection) {
  const std::span<const std::string_view> steps = schema_steps();
  const SqlDialect dialect = connection.dialect();
  connection.transact(SqlConnection::Access::kWrite, [&] {
    connection.run("CREATE TABLE IF NOT EXISTS ogham_schema (version BIGINT NOT NULL PRIMARY KEY)");
    const std::int64_t found =
        query_integer(connection, "SELECT MAX(version) FROM ogham_schema").value_or(0);
    if (found > std::ssize(steps)) {
      fail(ErrorKind::kUnsupported,
           "The metadata store has schema version {}, and this Ogham knows only up to {}. Run a "
           "newer Ogham on it.",
           found, steps.size());
    }
    for (std::int64_t step = found; step < std::ssize(steps); ++step) {
      connection.run_migration_step(fmt::format(fmt::runtime(steps[step]),
                                                fmt::arg("key", dialect.key_type),
                                                fmt::arg("bytes", dialect.bytes_type)));
      connection.run("INSERT INTO ogham_schema (version) VALUES (?)", {step + 1});
    }
  });
}

}  // namespace ogham
