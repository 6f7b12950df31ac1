#include <string>
#include <utility>
#include <vector>

#include "base/text_cursor.h"
#include "native/queries/arrangement.h"
#include "native/queries/input.h"

namespace ogham::native {
namespace {

constexpr std::int64_t kDefaultBatchRows = 20'480;

std::vector<Order> order_of(const JsonField& query, const Input& input) {
  std::vector<Order> order;
  for (const JsonField& column : query["orderBy"].items()) {
    order.push_back(
        {input.scope().column(column["columnName"].text()), read_descending(column["order"])});
  }
  if (order.empty() && ascii_lower(query["order"].text_or("none")) != "none") {
    order.push_back({input.time(), read_descending(query["order"])});
  }
  return order;
}

Layout layout_of(const JsonField& query) {
  const std::string format = query["resultFormat"].text_or("list");
  if (format != "list" && format != "compactedList") {
    query["resultFormat"].unsupported("list or compactedList");
  }
  return {
      .shape = format == "list" ? Layout::Shape::kScan : Layout::Shape::kCompactedScan,
      .batch_rows = static_cast<std::size_t>(query["batchSize"].integer_or(kDefaultBatchRows, 0))};
}

}  // namespace

Result plan_scan(const JsonField& query, Planning& planning, Reader reader) {
  query.refuse({"legacy"});
  Arrangement arrangement = {.limit = read_limit(query)};
  const bool is_limited = arrangement.limit.count || arrangement.limit.offset > 0;
  const Input input(query, planning,
                    minds_order(reader) || is_limited ? Reader::kScan : Reader::kOther);
  std::vector<std::string> names = query["columns"].texts();
  if (names.empty()) names = input.column_names();
  for (std::string& name : names) {
    Expr value = input.scope().column(name);
    arrangement.outputs.push_back({std::move(name), std::move(value)});
  }
  arrangement.order = order_of(query, input);
  return {arrange(input.rows(), std::move(arrangement)), layout_of(query)};
}

}  // namespace ogham::native
