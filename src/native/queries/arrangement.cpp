#include "native/queries/arrangement.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "base/text_cursor.h"
#include "plan/builder.h"
#include "plan/subqueries.h"

namespace ogham::native {

Plan arrange(Plan rows, Arrangement arrangement) {
  std::vector<Expr> columns;
  std::vector<std::string> names;
  for (Output& output : arrangement.outputs) {
    columns.push_back(std::move(output.value));
    names.push_back(std::move(output.name));
  }
  const std::size_t width = columns.size();
  SortStep sort;
  for (Order& order : arrangement.order) {
    if (order.key.is_literal()) continue;
    const auto place =
        static_cast<std::uint32_t>(std::ranges::find(columns, order.key) - columns.begin());
    if (place == columns.size()) columns.push_back(std::move(order.key));
    if (std::ranges::contains(sort.keys, place, &SortKey::column)) continue;
    sort.keys.push_back({place, order.descending, order.nulls_first});
  }

  const bool has_one_time = columns.empty() || columns[0].is_literal();
  std::vector<std::string> all_names = names;
  all_names.resize(columns.size(), "order");
  rows = with_projection(std::move(rows), std::move(columns), std::move(all_names));
  LimitStep limit = arrangement.limit;
  if (arrangement.limits_each_time && !has_one_time) {
    const std::vector<Expr> time = first_columns(rows, 1);
    rows = with_limit_for_each(std::move(rows), time, sort, std::exchange(limit, {}));
    sort.keys.insert(sort.keys.begin(), SortKey{});
  }
  if (!sort.keys.empty()) rows = with_sort(std::move(rows), std::move(sort));
  if (limit.count || limit.offset > 0) rows = with_limit(std::move(rows), limit);
  std::vector<Expr> shown = first_columns(rows, width);
  return with_projection(std::move(rows), std::move(shown), std::move(names));
}

bool read_descending(const JsonField& direction) {
  const std::string name = ascii_lower(direction.text_or("ascending"));
  if (std::string_view("ascending").starts_with(name)) return false;
  if (!std::string_view("descending").starts_with(name))
    direction.reject("ascending or descending");
  return true;
}

LimitStep read_limit(const JsonField& spec) {
  const auto count = static_cast<std::uint64_t>(spec["limit"].integer_or(0, 0));
  return {.offset = static_cast<std::uint64_t>(spec["offset"].integer_or(0, 0)),
          .count = count == 0 ? std::nullopt : std::optional(count)};
}

}  // namespace ogham::native
