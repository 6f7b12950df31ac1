#include "exec/group/grouping_set.h"

#include <utility>

namespace ogham {
namespace {

AggregateStep with_keys(const AggregateStep& whole, std::span<const std::uint32_t> keys) {
  AggregateStep step = {.aggregates = whole.aggregates};
  for (const std::uint32_t key : keys) step.keys.push_back(whole.keys[key]);
  return step;
}

}  // namespace

GroupingSet::GroupingSet(const AggregateStep& whole, std::size_t number, GroupSpace& space)
    : whole_(whole),
      number_(number),
      own_(with_keys(whole, whole.sets[number])),
      aggregator_(own_, open_domains(own_), 0, space) {}

void GroupingSet::add_states(const Batch& states) {
  Batch own = {.rows = states.rows};
  for (const std::uint32_t key : whole_.sets[number_]) own.columns.push_back(states.columns[key]);
  own.columns.append_range(std::span(states.columns).subspan(whole_.keys.size()));
  aggregator_.add_states(own);
}

Batches GroupingSet::rows() {
  const Stream groups = stream_of(aggregator_.groups(AggregateForm::kValues, kBatchRows));
  while (const std::optional<Batch> own = groups->next()) {
    Batch batch = {.rows = own->rows};
    for (const Expr& key : whole_.keys) {
      batch.columns.push_back(Vector::constant(key.type, {}, batch.rows));
    }
    for (std::size_t key = 0; key < own_.keys.size(); ++key) {
      batch.columns[whole_.sets[number_][key]] = own->columns[key];
    }
    batch.columns.append_range(std::span(own->columns).subspan(own_.keys.size()));
    batch.columns.push_back(
        Vector::constant(kLongType, static_cast<std::int64_t>(number_), batch.rows));
    co_yield std::move(batch);
  }
}

}  // namespace ogham
