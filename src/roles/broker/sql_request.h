#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expr.h"
#include "formats/result_writer.h"
#include "roles/broker/query_options.h"
#include "sql/sql.h"

namespace ogham {

/// The body of POST /druid/v2/sql.
struct SqlRequest {
  std::string query;
  std::vector<Expr> parameters;
  ResultOptions result;  // Its time zone is the query's too.
  QueryOptions options;
  Millis now = current_time();
  std::optional<std::uint64_t> outer_limit;
  std::optional<bool> skip_empty_buckets;
  TopNUse top_n;
};

/// Reads JSON, plain text or form-encoded text, as `content_type` says. Gives the query an id if
/// it has none. Throws kInvalidInput or kUnsupported, naming the field.
SqlRequest parse_sql_request(std::string_view content_type, std::string body);

/// The plan of its query, as its context shapes it.
Plan plan_request(const SqlRequest& request, const Catalog& catalog);

}  // namespace ogham
