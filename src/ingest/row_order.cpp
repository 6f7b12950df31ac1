#include "ingest/row_order.h"

#include <numeric>
#include <utility>

#include "expr/evaluator.h"
#include "vector/dictionary.h"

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
  const AggregateCall call = combiner_call(metric, {.columns = {values.take({})}});
  const auto accumulator = make_accumulator(call);
  accumulator->resize(groups.count);
  for_each_batch(group_of_row.size(), [&](std::size_t first, std::size_t count) {
    const Batch input = {.columns = {values.take(consecutive_rows(first, count))}, .rows = count};
    accumulator->update(GroupIds::each(group_of_row.subspan(first, count)),
                        arguments_of(call, input));
  });

  // A sketch is large, so the rows of a group share one copy.
  Vector by_row =
      Vector::encoded(make_dictionary(accumulator->finish(Rows::range(0, groups.count)).flatten()),
                      group_of_row.size());
  std::ranges::copy(group_of_row, by_row.mutable_ids().begin());
  std::unique_ptr<ColumnBuffer> totals = make_column_buffer(metric.field);
  totals->append(by_row);
  totals->seal();
  return totals;
}

AggregateCall combiner_call(const StoredColumn& metric, const Batch& input) {
  std::vector<Expr> args;
  args.reserve(input.columns.size());
  for (const Vector& column : input.columns)
    args.push_back(make_column(args.size(), column.type()));
  args.append_range(metric.combiner_settings);
  return resolve_aggregate(metric.combiner, std::move(args));
}

std::vector<Vector> arguments_of(const AggregateCall& call, const Batch& input) {
  std::vector<Vector> args;
  args.reserve(call.args.size());
  for (const Expr& arg : call.args) args.push_back(Evaluator(arg).evaluate(input));
  return args;
}

std::vector<std::uint32_t> consecutive_rows(std::size_t first, std::size_t count) {
  std::vector<std::uint32_t> rows(count);
  std::ranges::iota(rows, static_cast<std::uint32_t>(first));
  return rows;
}

}  // namespace ogham
