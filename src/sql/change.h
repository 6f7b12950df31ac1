#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/granularity.h"
#include "base/time.h"
#include "plan/plan.h"
#include "sql/sql.h"

// The statements that run as tasks.

namespace ogham {

/// INSERT INTO EXTERN(function(name => 'value', ...)) AS format.
struct ExportTarget {
  std::string function;  // In lower case, as is the format.
  std::map<std::string, std::string> arguments;
  std::string format;
};

/// What a statement writes, as far as its text alone says.
struct Change {
  enum class Kind : std::uint8_t { kNothing, kInsert, kReplace, kDelete, kDrop, kExport };

  Kind kind = Kind::kNothing;
  std::string table;
  bool if_exists = false;
  Granularity partitioned_by = Granularity::named("all");
  /// For REPLACE: whole chunks, ascending and apart.
  std::vector<Interval> overwritten;
  ExportTarget target;
};

/// Whether the text is of a statement that writes or that reads EXTERN. It may still be invalid.
bool needs_task(std::string_view text);

/// Throws as plan_sql does.
Change read_change(std::string_view text, const SqlOptions& options);

struct ChangePlan {
  /// The rows to write, or for DELETE the number of those to remove. DROP has none.
  Plan rows;
  std::vector<std::uint32_t> clustered_by;  // Among those rows' columns.
  std::vector<bool> are_aggregates;         // For each of those columns.
};

ChangePlan plan_change(std::string_view text, const Catalog& catalog, const SqlOptions& options);

}  // namespace ogham
