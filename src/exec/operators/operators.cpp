#include "exec/operators/operators.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <utility>

#include "exec/group/grouping_set.h"
#include "exec/group/spilling_aggregator.h"
#include "exec/operators/top_rows.h"
#include "exec/pipeline.h"
#include "expr/evaluator.h"

namespace ogham {

namespace {

Batches filtered(Batch batch, const Evaluator& condition) {
  const std::vector<std::uint32_t> rows = condition.select(batch);
  co_yield rows.size() == batch.rows ? std::move(batch) : batch.take(Rows::list(rows));
}

Batches projected(Batch batch, std::span<const Evaluator> columns) {
  Batch result = {.rows = batch.rows};
  result.columns.reserve(columns.size());
  for (const Evaluator& column : columns) result.columns.push_back(column.evaluate(batch));
  co_yield std::move(result);
}

}  // namespace

Stream filter_rows(Stream input, const Expr& condition, const QueryContext& context) {
  const auto apply = [evaluator = Evaluator(condition)](Batch batch, std::size_t /*worker*/) {
    return filtered(std::move(batch), evaluator);
  };
  return with_stage(std::move(input), {.apply = apply}, context);
}

Stream project_rows(Stream input, std::span<const Expr> columns, const QueryContext& context) {
  const auto apply = [evaluators = std::vector<Evaluator>(columns.begin(), columns.end())](
                         Batch batch, std::size_t /*worker*/) {
    return projected(std::move(batch), evaluators);
  };
  const bool only_picks =
      std::ranges::all_of(columns, [](const Expr& column) { return column.args.empty(); });
  return with_stage(std::move(input), {.apply = apply, .is_trivial = only_picks}, context);
}

Batches limit_rows(Stream input, LimitStep limit) {
  std::uint64_t to_skip = limit.offset;
  std::uint64_t to_yield = limit.count.value_or(std::numeric_limits<std::uint64_t>::max());
  while (to_yield > 0) {
    const std::optional<Batch> batch = input->next();
    if (!batch) break;
    const std::uint64_t skipped = std::min<std::uint64_t>(to_skip, batch->rows);
    const std::uint64_t yielded = std::min<std::uint64_t>(to_yield, batch->rows - skipped);
    to_skip -= skipped;
    to_yield -= yielded;
    co_yield batch->take(Rows::range(skipped, yielded));
  }
}

Batches top_rows(Stream input, std::vector<SortKey> keys, std::uint64_t limit,
                 QueryContext context) {
  TopRows top(keys, limit, context);
  while (const std::optional<Batch> batch = input->next()) {
    context.cancellation.check();
    const std::vector<std::uint32_t> rows = top.candidates(batch->columns[keys[0].column]);
    if (!rows.empty()) top.add(batch->take(Rows::list(rows)));
  }
  co_yield std::ranges::elements_of(in_pieces(top.finish()));
}

Batches merge_grouping_sets(Stream states, AggregateStep step, QueryContext context) {
  GroupSpace space(context, step.sets.size());
  std::deque<GroupingSet> sets;
  for (std::size_t number = 0; number < step.sets.size(); ++number) {
    sets.emplace_back(step, number, space);
  }
  while (const std::optional<Batch> batch = states->next()) {
    for (GroupingSet& set : sets) {
      context.cancellation.check();
      set.add_states(*batch);
    }
  }
  for (GroupingSet& set : sets) set.end_input();
  for (; !sets.empty(); sets.pop_front()) co_yield std::ranges::elements_of(sets.front().rows());
}

Batches union_rows(std::vector<Stream> inputs) {
  for (const Stream& input : inputs) {
    while (std::optional<Batch> batch = input->next()) co_yield std::move(*batch);
  }
}

}  // namespace ogham
