#include <algorithm>
#include <ranges>
#include <span>

#include "base/error.h"
#include "plan/optimiser.h"
#include "plan/optimiser/passes.h"

namespace ogham {
namespace {

constexpr std::uint64_t kNodesMax = 4'000'000;
constexpr std::uint64_t kDepthMax = 2000;

struct Extent {
  std::uint64_t nodes = 1;
  std::uint64_t depth = 1;
};

class GrowthCheck {
 public:
  /// The extent of each output column, written in terms of scanned columns.
  std::vector<Extent> measure(const Plan& plan) {
    if (plan.inputs.empty()) return std::vector<Extent>(plan.fields.size());
    if (std::holds_alternative<UnionStep>(plan.step)) return measure_union(plan);
    std::vector<Extent> inputs;
    for (const Plan& input : plan.inputs)
      std::ranges::copy(measure(input), std::back_inserter(inputs));

    if (const auto* project = std::get_if<ProjectStep>(&plan.step)) {
      return measure_all(project->columns, inputs);
    }
    if (const auto* aggregate = std::get_if<AggregateStep>(&plan.step)) {
      for (const AggregateCall& call : aggregate->aggregates) {
        measure_all(call.args, inputs);
        if (call.filter) measure(*call.filter, inputs);
      }
      std::vector<Extent> outputs = measure_all(aggregate->keys, inputs);
      outputs.resize(plan.fields.size());
      return outputs;
    }
    if (const auto* filter = std::get_if<FilterStep>(&plan.step))
      measure(filter->condition, inputs);
    if (const auto* unnest = std::get_if<UnnestStep>(&plan.step)) measure(unnest->array, inputs);
    const auto* join = std::get_if<JoinStep>(&plan.step);
    if (join != nullptr && join->condition) measure(*join->condition, inputs);
    inputs.resize(plan.fields.size());
    return inputs;
  }

 private:
  // A condition on a union is copied into each of its inputs.
  std::vector<Extent> measure_union(const Plan& plan) {
    std::vector<Extent> outputs(plan.fields.size(), {.nodes = 0});
    for (const Plan& input : plan.inputs) {
      for (const auto& [output, part] : std::views::zip(outputs, measure(input))) {
        output = {.nodes = output.nodes + part.nodes, .depth = std::max(output.depth, part.depth)};
      }
    }
    return outputs;
  }

  std::vector<Extent> measure_all(std::span<const Expr> exprs, std::span<const Extent> inputs) {
    std::vector<Extent> extents;
    extents.reserve(exprs.size());
    for (const Expr& expr : exprs) extents.push_back(measure(expr, inputs));
    return extents;
  }

  Extent measure(const Expr& expr, std::span<const Extent> inputs) {
    Extent extent = expr.is_column() ? inputs[expr.column] : Extent{.nodes = own_terms(expr)};
    total_nodes_ += extent.nodes;
    for (const Expr& arg : expr.args) {
      const Extent part = measure(arg, inputs);
      extent = {.nodes = extent.nodes + part.nodes,
                .depth = std::max(extent.depth, part.depth + 1)};
    }
    if (total_nodes_ > kNodesMax || extent.depth > kDepthMax) {
      fail(ErrorKind::kResourceLimit,
           "With its subqueries written out, this query has more than {} terms or nests more than "
           "{} deep. Simplify it.",
           kNodesMax, kDepthMax);
    }
    return extent;
  }

  std::uint64_t total_nodes_ = 0;
};

}  // namespace

std::size_t own_terms(const Expr& expr) {
  const auto* text = std::get_if<std::string>(&expr.value);
  return 1 + (text == nullptr ? 0 : text->size() / sizeof(Expr));
}

void check_expression_growth(const Plan& plan) {
  GrowthCheck().measure(plan);
}

}  // namespace ogham
