#include <map>
#include <utility>
#include <vector>

#include <sqlite3.h>

#include "backends/metadata/sql_connection.h"
#include "base/error.h"
#include "base/stopwatch.h"

namespace ogham {
namespace {

constexpr int kBusyTimeoutMillis = 10'000;

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

int bind(sqlite3_stmt* statement, int position, const SqlValue& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    return sqlite3_bind_int64(statement, position, *number);
  }
  if (const auto* bytes = std::get_if<std::string_view>(&value)) {
    const char* data = bytes->empty() ? "" : bytes->data();  // A null pointer would bind NULL.
    return sqlite3_bind_text64(statement, position, data, bytes->size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  return sqlite3_bind_null(statement, position);
}

SqlValue column_value(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return std::int64_t{sqlite3_column_int64(statement, column)};
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return std::string_view(data, sqlite3_column_bytes(statement, column));
}

class Sqlite final : public SqlConnection {
 public:
  explicit Sqlite(std::string path) : path_(std::move(path)) {
    sqlite3* opened = nullptr;
    const int code = sqlite3_open(path_.c_str(), &opened);
    database_.reset(opened);
    check(code);
    check(sqlite3_busy_timeout(opened, kBusyTimeoutMillis));
    use_write_ahead_log();
    // With anything less than FULL, a power cut can undo a commit.
    run("PRAGMA synchronous = FULL", {}, {});
    run("PRAGMA foreign_keys = ON", {}, {});
  }

  // SQLite compares TEXT byte by byte, and keeps whatever bytes it is given.
  SqlDialect dialect() const override { return {.key_type = "TEXT", .bytes_type = "TEXT"}; }

  void transact(Access access, const std::function<void()>& body) override {
    // Upgrading a read to a write can fail despite the busy timeout.
    run(access == Access::kWrite ? "BEGIN IMMEDIATE" : "BEGIN", {}, {});
    try {
      body();
      run("COMMIT", {}, {});
    } catch (...) {
      if (sqlite3_get_autocommit(database_.get()) == 0) run("ROLLBACK", {}, {});
      throw;
    }
  }

  void run(const std::string& sql, std::initializer_list<SqlValue> values,
           const RowHandler& on_row) override {
    const Statement in_use(prepared(sql), sqlite3_reset);
    sqlite3_stmt* statement = in_use.get();
    int position = 0;
    for (const SqlValue& value : values) check(bind(statement, ++position, value));

    const int columns = sqlite3_column_count(statement);
    std::vector<SqlValue> row(columns);
    int code = sqlite3_step(statement);
    for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
      for (int i = 0; i < columns; ++i) row[i] = column_value(statement, i);
      if (on_row) on_row(row);
    }
    if (code != SQLITE_DONE) check(code);
  }

 private:
  /// When processes do this at once, all but one fail despite the busy timeout.
  void use_write_ahead_log() {
    const Stopwatch waited;
    while (true) {
      const int code =
          sqlite3_exec(database_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
      if (code != SQLITE_BUSY || waited.millis() > kBusyTimeoutMillis) {
        check(code);
        return;
      }
      sqlite3_sleep(1);
    }
  }

  sqlite3_stmt* prepared(const std::string& sql) {
    if (const auto found = statements_.find(sql); found != statements_.end()) {
      return found->second.get();
    }
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &statement, nullptr));
    statements_.emplace(sql, Statement(statement, sqlite3_finalize));
    return statement;
  }

  void check(int code) const {
    if (code == SQLITE_OK) return;
    fail(code == SQLITE_BUSY ? ErrorKind::kUnavailable : ErrorKind::kIo,
         "The metadata store {} failed: {}.", path_, sqlite3_errmsg(database_.get()));
  }

  std::string path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
  std::map<std::string, Statement> statements_;
};

}  // namespace

std::unique_ptr<SqlConnection> open_sqlite(const std::string& path) {
  return std::make_unique<Sqlite>(path);
}

}  // namespace ogham
