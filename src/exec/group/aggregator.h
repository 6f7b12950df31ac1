#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/memory_budget.h"
#include "exec/group/group_table.h"
#include "exec/stream.h"
#include "plan/plan.h"

namespace ogham {

/// The columns that Aggregator::add_rows takes: the keys, then each aggregate's arguments and its
/// filter, if it has one.
std::vector<Expr> aggregate_inputs(const AggregateStep& step);

/// Domains that promise nothing.
std::vector<KeyDomain> open_domains(const AggregateStep& step);

/// A row for each combination of values of the first `keys` columns.
Batch explode_keys(Batch rows, std::size_t keys);

enum class AggregateForm : std::uint8_t { kStates, kValues };

/// How the step's groups are wanted once they are all merged.
inline AggregateForm final_form(const AggregateStep& step) {
  return step.sets.empty() ? AggregateForm::kValues : AggregateForm::kStates;
}

/// Groups rows and aggregates them, in memory. For one thread at a time.
class Aggregator {
 public:
  /// `step` outlives this. With `may_repeat`, a group may come out in several parts.
  Aggregator(const AggregateStep& step, std::vector<KeyDomain> domains, std::uint64_t expected_rows,
             MemoryBudget& memory, bool may_repeat = false);

  /// Takes the columns of aggregate_inputs.
  void add_rows(Batch rows);
  /// Takes what another aggregator of the same step yields as kStates.
  void add_states(const Batch& states);

  const GroupTable& table() const { return table_; }

  /// Each group once: its keys, then its aggregates. This must outlive the batches' reading.
  Batches groups(AggregateForm form, std::size_t batch_rows);

 private:
  GroupIds assign_groups(const Batch& batch);
  std::vector<std::uint32_t> used_groups();
  void account();

  const AggregateStep& step_;
  std::optional<std::size_t> row_counter_;  // The aggregate that is a plain COUNT(*), if any.
  GroupTable table_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  Reservation memory_;
};

}  // namespace ogham
