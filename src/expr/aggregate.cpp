#include "expr/aggregate.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "expr/aggregates/distinct.h"
#include "expr/aggregates/families.h"
#include "expr/aggregates/reduction.h"

namespace ogham {

GroupIds GroupIds::take(std::vector<std::uint32_t> taken,
                        std::vector<std::uint32_t>& storage) const {
  if (ids.empty()) return all(only, taken.size());
  for (std::uint32_t& row : taken) row = ids[row];
  storage = std::move(taken);
  return each(storage);
}

std::span<const AggregateFunction> aggregate_functions() {
  static const std::vector<AggregateFunction> kFunctions = [] {
    std::vector all = {count_aggregate(), sum_aggregate(), avg_aggregate(),
                       min_aggregate(),   max_aggregate(), any_value_aggregate()};
    all.append_range(earliest_aggregates());
    all.append_range(string_aggregates());
    all.append_range(array_aggregates());
    all.append_range(variance_aggregates());
    all.append_range(bitwise_aggregates());
    all.append_range(sketch_aggregates());
    return all;
  }();
  return kFunctions;
}

const AggregateFunction* find_aggregate(std::string_view name) {
  const std::span<const AggregateFunction> functions = aggregate_functions();
  const auto found = std::ranges::find(functions, name, &AggregateFunction::name);
  return found == functions.end() ? nullptr : &*found;
}

AggregateCall resolve_aggregate(std::string_view name, std::vector<Expr> args, bool distinct) {
  // As in Druid, this counts the values in sketches, not the sketches.
  if (name == "count" && distinct && args.size() == 1 && args[0].type.is_state()) {
    name = "approx_count_distinct";
  }
  const AggregateFunction* function = find_aggregate(name);
  ensure(function != nullptr, "no such aggregate");
  AggregateCall call = {
      .function = std::string(name), .args = std::move(args), .distinct = distinct};
  function->resolve(call);
  if (call.distinct && call.args.size() != 1) {
    fail(ErrorKind::kInvalidInput, "DISTINCT in an aggregate takes 1 argument but was given {}.",
         call.args.size());
  }
  return call;
}

std::unique_ptr<Accumulator> make_accumulator(const AggregateCall& call) {
  if (call.function == kReduce) return make_reducer(call);
  const AggregateFunction* function = find_aggregate(call.function);
  if (function == nullptr) {
    fail(ErrorKind::kUnsupported, "This server has no aggregate named {}.", call.function);
  }
  return call.distinct ? make_distinct_accumulator(call) : function->make(call);
}

std::vector<Expr> inputs_of(const AggregateCall& call) {
  std::vector<Expr> inputs;
  for (const Expr& arg : call.args) {
    // A row that the filter rejects must not be able to raise an error.
    const bool needs_guard = call.filter && !arg.is_column() && !arg.is_literal();
    inputs.push_back(needs_guard ? make_call(functions::kRowCase, arg.type,
                                             {*call.filter, arg, make_literal({}, arg.type)})
                                 : arg);
  }
  if (call.filter) inputs.push_back(*call.filter);
  return inputs;
}

}  // namespace ogham
