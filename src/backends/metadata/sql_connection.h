#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace ogham {

/// NULL, an integer or bytes. Names are bytes and times are integers, so that no database's
/// collation or time zone has a say.
using SqlValue = std::variant<std::monostate, std::int64_t, std::string_view>;

/// What a database calls the column types that the schema needs.
struct SqlDialect {
  std::string_view key_type;    // Up to 255 bytes, compared exactly, and fit for an index.
  std::string_view bytes_type;  // Any length.
};

/// All that the metadata store asks of a database. For one thread at a time. Throws kUnavailable
/// if waiting may help, and kIo for other failures.
class SqlConnection {
 public:
  enum class Access : std::uint8_t { kRead, kWrite };
  /// The row's bytes last until the call returns. It runs no statement.
  using RowHandler = std::function<void(std::span<const SqlValue> row)>;

  virtual ~SqlConnection() = default;

  virtual SqlDialect dialect() const = 0;

  /// Runs `body` on one snapshot, and commits durably unless it throws. Writers take turns, in all
  /// processes. A driver may run `body` again after a conflict, so it starts afresh each time; it
  /// never catches a statement's failure.
  virtual void transact(Access access, const std::function<void()>& body) = 0;

  /// Runs one statement with a value for each question mark.
  virtual void run(const std::string& sql, std::initializer_list<SqlValue> values = {},
                   const RowHandler& on_row = {}) = 0;

  /// Runs a statement that changes the schema. Where a transaction cannot undo that, finding it
  /// done already is no failure.
  virtual void run_migration_step(const std::string& sql) { run(sql); }
};

/// Opens an SQLite database, creating it if need be.
std::unique_ptr<SqlConnection> open_sqlite(const std::string& path);

}  // namespace ogham
