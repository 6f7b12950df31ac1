#include "exec/group/aggregator.h"

#include <algorithm>
#include <utility>

#include "expr/conditionals.h"
#include "vector/explode.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

void update_where(const Vector& condition, GroupIds groups, std::span<const Vector> args,
                  Accumulator& accumulator) {
  std::vector<std::uint32_t> passing = list_flags(flag_truth(condition, true), 1);
  std::vector<Vector> passing_args;
  passing_args.reserve(args.size());
  for (const Vector& arg : args) passing_args.push_back(arg.take(Rows::list(passing)));
  std::vector<std::uint32_t> storage;
  accumulator.update(groups.take(std::move(passing), storage), passing_args);
}

void update_all(const AggregateStep& step, GroupIds groups, const Batch& rows,
                std::span<const std::unique_ptr<Accumulator>> accumulators) {
  std::span<const Vector> inputs = std::span(rows.columns).subspan(step.keys.size());
  for (std::size_t i = 0; i < accumulators.size(); ++i) {
    const AggregateCall& call = step.aggregates[i];
    const std::span<const Vector> args = inputs.first(call.args.size());
    if (call.filter) {
      update_where(inputs[args.size()], groups, args, *accumulators[i]);
    } else {
      accumulators[i]->update(groups, args);
    }
    inputs = inputs.subspan(args.size() + (call.filter ? 1 : 0));
  }
}

/// As time buckets have. One group's rows are then added up with SIMD, where one by one each would
/// wait for the one before.
bool has_long_runs(std::span<const std::uint32_t> groups) {
  constexpr std::size_t kRunRowsMin = 128;
  return !groups.empty() && groups.front() <= groups.back() &&
         groups.back() - groups.front() < groups.size() / kRunRowsMin &&
         std::ranges::is_sorted(groups);
}

std::optional<std::size_t> find_row_counter(const AggregateStep& step) {
  const auto found = std::ranges::find(step.aggregates, resolve_aggregate("count", {}));
  if (step.keys.empty() || found == step.aggregates.end()) return std::nullopt;
  return found - step.aggregates.begin();
}

}  // namespace

std::vector<Expr> aggregate_inputs(const AggregateStep& step) {
  std::vector<Expr> inputs = step.keys;
  for (const AggregateCall& call : step.aggregates) inputs.append_range(inputs_of(call));
  return inputs;
}

std::vector<KeyDomain> open_domains(const AggregateStep& step) {
  std::vector<KeyDomain> domains;
  domains.reserve(step.keys.size());
  for (const Expr& key : step.keys) domains.push_back({.type = key.type});
  return domains;
}

Batch explode_keys(Batch rows, std::size_t keys) {
  std::vector<std::uint32_t> lists;
  for (std::uint32_t key = 0; key < keys; ++key) {
    if (rows.columns[key].is_multi_value()) lists.push_back(key);
  }
  if (lists.empty()) return rows;
  return explode(std::move(rows), lists).batch;
}

Aggregator::Aggregator(const AggregateStep& step, std::vector<KeyDomain> domains,
                       std::uint64_t expected_rows, MemoryBudget& memory, bool may_repeat)
    : step_(step),
      row_counter_(find_row_counter(step)),
      table_(std::move(domains),
             {.expected_rows = expected_rows,
              .may_repeat =
                  may_repeat && std::ranges::none_of(step.aggregates, &AggregateCall::distinct),
              .caller_counts = row_counter_.has_value()}),
      memory_(memory) {
  for (const AggregateCall& call : step.aggregates) {
    accumulators_.push_back(make_accumulator(call));
    accumulators_.back()->resize(table_.capacity());
    account();
  }
}

void Aggregator::add_rows(Batch rows) {
  rows = explode_keys(std::move(rows), step_.keys.size());
  const GroupIds groups = assign_groups(rows);
  if (!has_long_runs(groups.ids)) {
    update_all(step_, groups, rows, accumulators_);
  } else {
    for (std::size_t first = 0; first < rows.rows;) {
      const std::span<const std::uint32_t> rest = groups.ids.subspan(first);
      const auto count =
          static_cast<std::size_t>(std::ranges::upper_bound(rest, rest[0]) - rest.begin());
      update_all(step_, GroupIds::all(rest[0], count), rows.take(Rows::range(first, count)),
                 accumulators_);
      first += count;
    }
  }
  account();
}

void Aggregator::add_states(const Batch& states) {
  const GroupIds groups = assign_groups(states);
  std::span<const Vector> columns = std::span(states.columns).subspan(step_.keys.size());
  for (const std::unique_ptr<Accumulator>& accumulator : accumulators_) {
    accumulator->merge(groups, columns.first(accumulator->state_columns()));
    columns = columns.subspan(accumulator->state_columns());
  }
  account();
}

Batches Aggregator::groups(AggregateForm form, std::size_t batch_rows) {
  const std::vector<std::uint32_t> all = used_groups();
  for (std::size_t first = 0; first < all.size(); first += batch_rows) {
    const Rows groups = Rows::list(all).slice(first, std::min(batch_rows, all.size() - first));
    Batch batch = {.columns = table_.keys(groups), .rows = groups.size()};
    for (const std::unique_ptr<Accumulator>& accumulator : accumulators_) {
      if (form == AggregateForm::kValues) {
        batch.columns.push_back(accumulator->finish(groups));
      } else {
        batch.columns.append_range(accumulator->states(groups));
      }
    }
    co_yield std::move(batch);
  }
}

GroupIds Aggregator::assign_groups(const Batch& batch) {
  const std::size_t capacity = table_.capacity();
  const GroupIds groups = table_.assign(batch.columns, batch.rows);
  if (table_.capacity() > capacity) {
    for (const std::unique_ptr<Accumulator>& accumulator : accumulators_) {
      accumulator->resize(table_.capacity());
    }
  }
  return groups;
}

std::vector<std::uint32_t> Aggregator::used_groups() {
  if (!row_counter_ || !table_.is_dense()) return table_.groups();
  std::vector<std::uint8_t> used(table_.capacity());
  for (std::size_t first = 0; first < used.size(); first += kBatchRows) {
    const Rows groups = Rows::range(first, std::min(kBatchRows, used.size() - first));
    const Vector counts = accumulators_[*row_counter_]->finish(groups);
    std::ranges::transform(counts.values<std::int64_t>(), &used[first],
                           [](std::int64_t count) { return count != 0; });
  }
  return list_flags(used, 1);
}

void Aggregator::account() {
  std::size_t bytes = table_.memory_bytes();
  for (const std::unique_ptr<Accumulator>& accumulator : accumulators_) {
    bytes += accumulator->memory_bytes();
  }
  if (bytes != memory_.bytes()) memory_.resize(bytes);
}

}  // namespace ogham
