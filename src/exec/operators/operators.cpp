#include "exec/operators/operators.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <utility>

#include "exec/group/grouping_set.h"
#include "exec/group/spilling_aggregator.h"
#include "exec/operators/top_rows.h"
#include "expr/evaluator.h"

namespace ogham {

Batches filter_rows(Stream input, Expr condition, QueryContext context) {
  const Evaluator evaluator(condition);
  while (std::optional<Batch> batch = input->next()) {
    context.cancellation.check();
    const std::vector<std::uint32_t> rows = evaluator.select(*batch);
    co_yield rows.size() == batch->rows ? std::move(*batch) : batch->take(Rows::list(rows));
  }
}

Batches project_rows(Stream input, std::vector<Expr> columns, QueryContext context) {
  const std::vector<Evaluator> evaluators(columns.begin(), columns.end());
  while (const std::optional<Batch> batch = input->next()) {
    context.cancellation.check();
    Batch projected = {.rows = batch->rows};
    for (const Evaluator& evaluator : evaluators) {
      projected.columns.push_back(evaluator.evaluate(*batch));
    }
    co_yield std::move(projected);
  }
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

Batches aggregate_rows(Stream input, AggregateStep step, QueryContext context) {
  GroupSpace space(context, 1);
  SpillingAggregator aggregator(step, open_domains(step), 0, space);
  const Stream inputs = stream_of(project_rows(std::move(input), aggregate_inputs(step), context));
  while (std::optional<Batch> rows = inputs->next()) aggregator.add_rows(std::move(*rows));
  co_yield std::ranges::elements_of(aggregator.groups(final_form(step), kBatchRows));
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
