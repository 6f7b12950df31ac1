#include "ingest/row_order.h"

#include <numeric>

#include "expr/aggregate.h"

namespace ogham {

void find_ties(std::span<KeyedItem> items, std::size_t next_key, std::vector<Tie>& ties) {
  for (std::size_t first = 0, end = 0; first < items.size(); first = end) {
    while (end < items.size() && items[end].ties_with(items[first])) ++end;
    if (end - first == 1) {
      items[first].tie_break = kNewKey;
    } else {
      ties.push_back({.items = items.subspan(first, end - first), .next_key = next_key});
    }
  }
}

void mark_as_equal(std::span<KeyedItem> items) {
  for (KeyedItem& item : items) item.tie_break = kSameKey;
  items.front().tie_break = kNewKey;
}

RowGroups group_rows(std::span<const KeyedItem> sorted) {
  RowGroups groups{.of_row = std::vector<std::uint32_t>(sorted.size())};
  for (const KeyedItem& item : sorted) {
    if (item.tie_break == kNewKey) ++groups.count;
    groups.of_row[item.number] = groups.count - 1;
  }
  return groups;
}

std::unique_ptr<ColumnBuffer> combine(const StoredColumn& metric, const ColumnBuffer& values,
                                      const RowGroups& groups) {
  const std::span<const std::uint32_t> group_of_row = groups.of_row;
  const auto accumulator =
      make_accumulator(resolve_aggregate(metric.combiner, {make_column(0, metric.field.type)}));
  accumulator->resize(groups.count);
  std::vector<std::uint32_t> rows;
  for_each_batch(group_of_row.size(), [&](std::size_t first, std::size_t count) {
    rows.resize(count);
    std::ranges::iota(rows, static_cast<std::uint32_t>(first));
    accumulator->update(GroupIds::each(group_of_row.subspan(first, count)), {{values.take(rows)}});
  });

  std::unique_ptr<ColumnBuffer> totals = make_column_buffer(metric.field);
  for_each_batch(group_of_row.size(), [&](std::size_t first, std::size_t count) {
    totals->append(accumulator->finish(Rows::list(group_of_row.subspan(first, count))));
  });
  totals->seal();
  return totals;
}

}  // namespace ogham
