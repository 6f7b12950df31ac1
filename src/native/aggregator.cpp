#include "native/aggregator.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "expr/sketches/defaults.h"
#include "native/dimension.h"
#include "native/expression.h"
#include "native/expression_aggregator.h"
#include "native/filter.h"
#include "native/times.h"
#include "native/values.h"

namespace ogham::native {
namespace {

// The names of most aggregators are one of these types and one of these operations.
constexpr auto kTypes = std::to_array<std::pair<std::string_view, Type>>(
    {{"long", kLongType}, {"float", kFloatType}, {"double", kDoubleType}, {"string", kStringType}});
constexpr auto kOperations = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Sum", "sum"},
    {"Min", "min"},
    {"Max", "max"},
    {"Any", "any_value"},
    {"First", "earliest_by"},
    {"Last", "latest_by"},
});

class AggregatorBinder {
 public:
  AggregatorBinder(const Scope& scope, AggregateStep& step) : scope_(scope), step_(step) {}

  Measure bind(const JsonField& spec) {
    refuse_javascript(spec, "an aggregator with an expression");
    if (spec["type"].text() != "filtered") {
      Measure measure = bind_plain(spec, spec["type"].text());
      measure.name = spec["name"].text_or("");
      return measure;
    }
    conditions_.push_back(bind_filter(spec["filter"].required(), scope_));
    Measure measure = bind(spec["aggregator"].required());
    if (!spec["name"].text_or("").empty()) measure.name = spec["name"].text();
    return measure;
  }

 private:
  Measure bind_plain(const JsonField& spec, const std::string& type) {
    if (type == "count") return {.value = add("count", {})};
    if (type == "doubleMean") return {.value = add("avg", {as_type(input(spec), kDoubleType)})};
    if (type == "variance" || type == "varianceFold") return variance(spec);
    if (type == "expression") {
      return bind_expression_aggregator(
          spec, scope_, [this](AggregateCall call) { return add(std::move(call)); });
    }
    for (const auto& [prefix, value_type] : kTypes) {
      for (const auto& [suffix, function] : kOperations) {
        if (type != std::string(prefix).append(suffix)) continue;
        if (value_type != kStringType || (suffix != "Sum" && !suffix.starts_with('M'))) {
          return typed(spec, function, value_type);
        }
      }
    }
    Measure measure = measure_sketch(sketch(spec, type), spec["round"].flag_or(false));
    if (!spec["shouldFinalize"].flag_or(true) && measure.sketch) {
      measure.rank = std::exchange(measure.value, *measure.sketch);
    }
    return measure;
  }

  Measure typed(const JsonField& spec, std::string_view function, Type type) {
    Expr value = input(spec);
    const bool is_timed = function.ends_with("_by");
    // Rolled-up first and last values carry their own times.
    if (!is_timed || !value.type.is_state()) value = as_type(std::move(value), type);
    if (function == "any_value" && type == kStringType) value = whole_row(spec, std::move(value));
    std::vector<Expr> args = arguments(std::move(value));
    if (is_timed) args.push_back(time_of(spec["timeColumn"].text_or(kTimeColumn), scope_));
    return {.value = as_type(add(function, std::move(args)), type), .is_timed = is_timed};
  }

  /// One text for a multi-value row: its first value, or all of them as Java prints a list.
  static Expr whole_row(const JsonField& spec, Expr text) {
    const Expr values = as_array(std::move(text));
    Expr first = call("array_offset", values, make_long(0));
    if (!spec["aggregateMultipleValues"].flag_or(true)) return first;
    return call(functions::kCase,
                compare(Comparison::kGreater, call("array_length", values), make_long(1)),
                call("concat", make_text("["), call("array_to_string", values, make_text(", ")),
                     make_text("]")),
                std::move(first));
  }

  Measure variance(const JsonField& spec) {
    Expr value = input(spec);
    if (!value.type.is_state()) value = as_type(std::move(value), kDoubleType);
    // The optimiser drops the one that nothing reads.
    const Measure::Variances both = {add("var_samp", {value}), add("var_pop", {value})};
    const bool of_population = ascii_lower(spec["estimator"].text_or("")) == "population";
    return {.value = of_population ? both.of_population : both.of_sample, .variances = both};
  }

  Expr sketch(const JsonField& spec, const std::string& type) {
    const auto setting = [&spec](std::string_view name, std::int64_t fallback) {
      return make_long(spec[name].integer_or(fallback, 1));
    };
    if (type == "cardinality") return add("hyper_unique", counted_fields(spec));
    if (type == "hyperUnique") return add("hyper_unique", {sketch_input(spec)});
    if (type == "HLLSketchBuild" || type == "HLLSketchMerge") {
      return add("ds_hll",
                 {sketch_input(spec), setting("lgK", sketch_defaults::kHllLgK),
                  make_text(spec["tgtHllType"].text_or(sketch_defaults::kHllType)),
                  make_text(spec["stringEncoding"].text_or(sketch_defaults::kHllTextEncoding))});
    }
    if (type == "thetaSketch")
      return add("ds_theta", {sketch_input(spec), setting("size", sketch_defaults::kThetaSize)});
    if (type == "quantilesDoublesSketch" || type == "quantilesDoublesSketchMerge") {
      Expr value = input(spec);
      if (!value.type.is_state()) value = as_type(std::move(value), kDoubleType);
      return add("ds_quantiles_sketch",
                 {std::move(value), setting("k", sketch_defaults::kQuantilesK)});
    }
    spec["type"].unsupported(
        "count, a sum, minimum, maximum, first, last or any, doubleMean, variance, expression, "
        "filtered, grouping, cardinality, hyperUnique, HLLSketchBuild, HLLSketchMerge, thetaSketch "
        "or quantilesDoublesSketch");
  }

  std::vector<Expr> counted_fields(const JsonField& spec) {
    const JsonField fields = spec["fields"].is_null() ? spec["fieldNames"] : spec["fields"];
    std::vector<Expr> texts;
    for (const JsonField& field : fields.items()) {
      texts.push_back(as_text(bind_dimension(field, scope_).value));
    }
    if (texts.empty()) spec["fields"].reject("a list of one or more dimensions");
    if (!spec["byRow"].flag_or(false)) return texts;
    // JSON keeps the values apart, and tells NULL from any text.
    for (Expr& text : texts) {
      text = call(functions::kCoalesce, call("to_json_string", as_array(std::move(text))),
                  make_text("[]"));
    }
    return arguments(resolve_call("concat", std::move(texts)));
  }

  Expr input(const JsonField& spec) const {
    if (spec["fieldName"].is_null() == spec["expression"].is_null()) {
      spec.invalid("needs either a fieldName or an expression");
    }
    if (spec["fieldName"].is_null()) return bind_expression(spec["expression"], scope_);
    return scope_.column(spec["fieldName"].text());
  }

  Expr sketch_input(const JsonField& spec) const {
    spec.refuse({"processAsArray"});
    Expr value = as_native(input(spec));
    // Each element of an array counts.
    if (value.type.is_array()) return call(functions::kArrayToMv, std::move(value));
    return value.type == kNullType ? as_text(std::move(value)) : std::move(value);
  }

  Expr add(std::string_view function, std::vector<Expr> args) {
    return add(resolve_aggregate(function, std::move(args)));
  }

  Expr add(AggregateCall call) {
    if (!conditions_.empty()) call.filter = make_conjunction(conditions_);
    std::vector<AggregateCall>& calls = step_.aggregates;
    const auto place = static_cast<std::size_t>(std::ranges::find(calls, call) - calls.begin());
    if (place == calls.size()) calls.push_back(std::move(call));
    return make_column(step_.keys.size() + place, calls[place].type);
  }

  const Scope& scope_;
  AggregateStep& step_;
  std::vector<Expr> conditions_;
};

Expr finalised(Expr sketch, bool round) {
  const TypeKind kind = sketch.type.kind;
  if (kind == TypeKind::kQuantilesSketch) return call("ds_quantiles_count", std::move(sketch));
  if (kind == TypeKind::kThetaSketch) return call("theta_sketch_estimate", std::move(sketch));
  Expr estimate = call("hll_sketch_estimate", std::move(sketch), make_boolean(round));
  return as_type(std::move(estimate), round ? kLongType : kDoubleType);
}

}  // namespace

Measure bind_aggregator(const JsonField& spec, const Scope& scope, AggregateStep& step) {
  Measure measure = AggregatorBinder(scope, step).bind(spec.required());
  if (measure.name.empty()) spec["name"].invalid("is required");
  return measure;
}

Measure measure_sketch(Expr sketch, bool round) {
  return {.value = finalised(sketch, round), .sketch = std::move(sketch)};
}

}  // namespace ogham::native
