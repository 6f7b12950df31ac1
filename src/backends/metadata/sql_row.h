#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "backends/metadata/sql_connection.h"
#include "base/error.h"

namespace ogham {

/// Takes a row's values from left to right. NULL reads as 0 or as empty.
class SqlRow {
 public:
  explicit SqlRow(std::span<const SqlValue> values) : rest_(values) {}

  template <typename Integer = std::int64_t>
  Integer integer() {
    return static_cast<Integer>(take<std::int64_t>());
  }

  std::string bytes() { return std::string(take<std::string_view>()); }

 private:
  template <typename T>
  T take() {
    const SqlValue& value = rest_.front();
    rest_ = rest_.subspan(1);
    if (const T* held = std::get_if<T>(&value)) return *held;
    if (std::holds_alternative<std::monostate>(value)) return {};
    fail(ErrorKind::kCorrupt, "The metadata store holds a value of the wrong type.");
  }

  std::span<const SqlValue> rest_;
};

/// An unsigned number or an enumerator, as it is stored. SqlRow::integer() undoes this.
template <typename T>
std::int64_t stored(T value) {
  return static_cast<std::int64_t>(value);
}

/// The first value of a query's only row. Empty if that is NULL, or there is no row.
inline std::optional<std::int64_t> query_integer(SqlConnection& connection, const std::string& sql,
                                                 std::initializer_list<SqlValue> values = {}) {
  std::optional<std::int64_t> result;
  connection.run(sql, values, [&](std::span<const SqlValue> row) {
    if (!std::holds_alternative<std::monostate>(row[0])) result = SqlRow(row).integer();
  });
  return result;
}

}  // namespace ogham
