#include "native/expression_aggregator.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "expr/aggregates/reduction.h"
#include "native/expression.h"
#include "native/values.h"

namespace ogham::native {
namespace {

/// An expression whose only columns are `inputs`.
Expr bind_over(const JsonField& text, const std::vector<Field>& inputs, Scope scope) {
  scope.column = [&inputs](std::string_view name) {
    const auto found = std::ranges::find(inputs, name, &Field::name);
    if (found == inputs.end()) {
      fail(ErrorKind::kInvalidInput, "{} is neither the accumulator nor one of its inputs.", name);
    }
    return found->type == kNullType ? make_null()
                                    : make_column(found - inputs.begin(), found->type);
  };
  return bind_expression(text, scope);
}

Expr bind_constant(const JsonField& text, const Scope& scope) {
  Expr value = bind_over(text, {}, scope);
  if (!value.is_literal()) text.reject("a constant");
  return value;
}

}  // namespace

Measure bind_expression_aggregator(const JsonField& spec, const Scope& scope,
                                   const std::function<Expr(AggregateCall)>& add) {
  const std::string accumulator = spec["accumulatorIdentifier"].text_or("__acc");
  std::vector<Field> inputs = {{accumulator, kNullType}};
  std::vector<Expr> args;
  for (const std::string& field : spec["fields"].texts()) {
    args.push_back(as_native(scope.column(field)));
    inputs.push_back({field, args.back().type});
  }

  Reduction reduction = {.start = bind_constant(spec["initialValue"], scope)};
  reduction.fold = bind_accumulation(reduction.start, [&](Type type) {
    inputs[0].type = type;
    return bind_over(spec["fold"], inputs, scope);
  });

  const bool has_combine = !spec["combine"].is_null();
  if (!has_combine && args.size() != 1)
    spec["combine"].invalid("is required unless there is one field");
  const std::string other = has_combine ? spec["name"].text() : inputs[1].name;
  Expr combined = reduction.start;
  if (const JsonField start = spec["initialCombineValue"]; !start.is_null()) {
    combined = make_literal({}, widen(combined.type, bind_constant(start, scope).type));
  }
  reduction.combine = bind_accumulation(combined, [&](Type type) {
    return bind_over(spec[has_combine ? "combine" : "fold"], {{accumulator, type}, {other, type}},
                     scope);
  });

  reduction.to_combined = as_type(make_column(0, reduction.start.type), combined.type);
  reduction.folds_nulls = spec["shouldAggregateNullInputs"].flag_or(true);
  reduction.combines_nulls =
      spec["shouldCombineAggregateNullInputs"].flag_or(reduction.folds_nulls);
  reduction.is_null_without_rows = spec["isNullUnlessAggregated"].flag_or(true);

  Measure measure = {.value = add(make_reduction(reduction, std::move(args))),
                     .has_own_comparator = !spec["compare"].is_null()};
  if (!spec["finalize"].is_null()) {
    const std::vector<Expr> whole = {measure.value};
    measure.value = substitute(bind_over(spec["finalize"], {{"o", combined.type}}, scope), whole);
  }
  return measure;
}

}  // namespace ogham::native
