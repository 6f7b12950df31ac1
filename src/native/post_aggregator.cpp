#include "native/post_aggregator.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "expr/sketches/defaults.h"
#include "native/expression.h"
#include "native/values.h"

namespace ogham::native {
namespace {

Expr as_double(Expr expr) {
  return as_type(std::move(expr), kDoubleType);
}

Expr divide_or_zero(Expr dividend, Expr divisor) {
  check_copies(dividend, 2);
  check_copies(divisor, 3);
  const Expr zero = make_literal(0.0, kDoubleType);
  Expr gives_zero = call(functions::kAnd, compare(Comparison::kEqual, divisor, zero),
                         negation(call(functions::kIsNull, dividend)));
  return call(functions::kCase, std::move(gives_zero), zero,
              call("divide", std::move(dividend), std::move(divisor)));
}

/// For the ordering numericFirst: finite values come before NaN and the infinities, descending.
Expr finite_first(const Expr& value) {
  check_copies(value, 4);
  const Expr infinity = make_literal(std::numeric_limits<double>::infinity(), kDoubleType);
  Expr is_finite = compare(Comparison::kLess, call("abs", as_double(value)), infinity);
  return call("array", as_double(std::move(is_finite)), as_double(value));
}

class PostAggregatorBinder {
 public:
  PostAggregatorBinder(std::span<const Measure> measures, const Scope& scope)
      : measures_(measures), scope_(scope) {}

  Measure bind(const JsonField& spec) {
    refuse_javascript(spec.required(), "an expression post-aggregator");
    const std::string type = spec["type"].text();
    if (type == "fieldAccess") return named(spec["fieldName"]);
    if (type == "finalizingFieldAccess" || type == "hyperUniqueCardinality") {
      const Measure& measure = named(spec["fieldName"]);
      return {.value = measure.value.type.is_state() ? measure.rank.value_or(measure.value)
                                                     : measure.value};
    }
    Expr value = value_of(spec, type);
    if (value.type.is_state()) {
      // A sketch that a post-aggregator makes is shown as it is, and sorts by its estimate.
      Measure measure = measure_sketch(value);
      measure.rank = std::exchange(measure.value, std::move(value));
      return measure;
    }
    Measure measure = {.value = std::move(value)};
    if (const JsonField ordering = spec["ordering"]; !ordering.is_null()) {
      if (ordering.text() != "numericFirst") ordering.reject("numericFirst or null");
      measure.rank = finite_first(measure.value);
    }
    return measure;
  }

 private:
  const Measure& named(const JsonField& name) const {
    const auto found = std::ranges::find(measures_, name.text(), &Measure::name);
    if (found == measures_.end())
      name.reject("a dimension, an aggregator or an earlier post-aggregator");
    scope_.column(found->name);  // Counts the copy against the query's size.
    return *found;
  }

  Expr value_of(const JsonField& spec, const std::string& type) {
    if (type == "constant") {
      spec["value"].number();
      return number_literal(spec["value"].scalar_text());
    }
    if (type == "arithmetic") return arithmetic(spec);
    if (type == "expression") {
      Expr value = bind_expression(spec["expression"], scope_);
      if (spec["outputType"].is_null()) return value;
      return as_type(std::move(value), spec["outputType"].parsed(parse_type));
    }
    if (type == "longGreatest") return resolve_call("greatest", numbers(spec, kLongType));
    if (type == "longLeast") return resolve_call("least", numbers(spec, kLongType));
    if (type == "doubleGreatest") return resolve_call("greatest", numbers(spec, kDoubleType));
    if (type == "doubleLeast") return resolve_call("least", numbers(spec, kDoubleType));
    if (type == "stddev") return standard_deviation(spec);
    if (type.starts_with("HLLSketch")) return of_hll(spec, type);
    if (type.starts_with("thetaSketch")) return of_theta(spec, type);
    return of_quantiles(spec, type);
  }

  std::vector<Expr> numbers(const JsonField& spec, Type type) {
    std::vector<Expr> values;
    for (const JsonField& field : spec["fields"].required().items()) {
      values.push_back(as_type(bind(field).value, type));
    }
    return values;
  }

  Expr arithmetic(const JsonField& spec) {
    static const std::map<std::string_view, std::string_view> kFunctions = {
        {"+", "add"}, {"-", "subtract"},      {"*", "multiply"},
        {"/", ""},    {"quotient", "divide"}, {"pow", "power"}};
    const auto function = kFunctions.find(spec["fn"].text());
    if (function == kFunctions.end()) spec["fn"].reject("+, -, *, /, quotient or pow");
    std::vector<Expr> operands = numbers(spec, kDoubleType);
    if (operands.size() < 2) spec["fields"].reject("a list of two or more post-aggregators");
    Expr result = std::move(operands.front());
    for (Expr& operand : std::span(operands).subspan(1)) {
      check_copies(result, 1);
      result = function->second.empty()
                   ? divide_or_zero(std::move(result), std::move(operand))
                   : call(function->second, std::move(result), std::move(operand));
    }
    return result;
  }

  Expr standard_deviation(const JsonField& spec) const {
    const std::optional<Measure::Variances>& variances = named(spec["fieldName"]).variances;
    if (!variances) spec["fieldName"].reject("a variance aggregator");
    const bool of_population = ascii_lower(spec["estimator"].text_or("")) == "population";
    return call("sqrt", of_population ? variances->of_population : variances->of_sample);
  }

  Expr sketch(const JsonField& field) {
    std::optional<Expr> found = bind(field).sketch;
    if (!found) field.invalid("must give a sketch");
    return *std::move(found);
  }

  /// A call of `settings`, then the sketches in the spec's fields.
  Expr of_sketches(std::string_view function, std::vector<Expr> settings, const JsonField& spec) {
    for (const JsonField& field : spec["fields"].required().items())
      settings.push_back(sketch(field));
    return resolve_call(function, std::move(settings));
  }

  /// A call of the sketch in the spec's field, then `numbers`, which may be one or a list.
  Expr of_sketch(std::string_view function, const JsonField& spec, const JsonField& numbers) {
    std::vector<Expr> args = arguments(sketch(spec["field"]));
    for (const JsonField& number : numbers.is_list() ? numbers.items() : std::vector{numbers}) {
      args.push_back(make_literal(number.number(), kDoubleType));
    }
    return resolve_call(function, std::move(args));
  }

  Expr of_hll(const JsonField& spec, const std::string& type) {
    if (type == "HLLSketchEstimate") {
      return call("hll_sketch_estimate", sketch(spec["field"]),
                  make_boolean(spec["round"].flag_or(false)));
    }
    if (type == "HLLSketchEstimateWithBounds") {
      return call("hll_sketch_estimate_with_error_bounds", sketch(spec["field"]),
                  make_long(spec["numStdDev"].integer_or(1, 1)));
    }
    if (type == "HLLSketchToString") return call("hll_sketch_to_string", sketch(spec["field"]));
    if (type != "HLLSketchUnion") refuse(spec);
    return of_sketches("hll_sketch_union",
                       arguments(make_long(spec["lgK"].integer_or(sketch_defaults::kHllLgK, 1)),
                                 make_text(spec["tgtHllType"].text_or(sketch_defaults::kHllType))),
                       spec);
  }

  Expr of_theta(const JsonField& spec, const std::string& type) {
    if (type == "thetaSketchEstimate") {
      const JsonField deviations = spec["errorBoundsStdDev"];
      if (deviations.is_null()) return call("theta_sketch_estimate", sketch(spec["field"]));
      return call("theta_sketch_estimate_with_error_bounds", sketch(spec["field"]),
                  make_long(deviations.integer()));
    }
    if (type == "thetaSketchToString") return call("theta_sketch_to_string", sketch(spec["field"]));
    if (type == "thetaSketchConstant") {
      return call("complex_decode_base64", make_text("thetaSketch"),
                  make_text(spec["value"].text()));
    }
    if (type != "thetaSketchSetOp") refuse(spec);
    const std::string operation = ascii_lower(spec["func"].text());
    if (operation != "union" && operation != "intersect" && operation != "not") {
      spec["func"].reject("UNION, INTERSECT or NOT");
    }
    return of_sketches(
        "theta_sketch_" + operation,
        arguments(make_long(spec["size"].integer_or(sketch_defaults::kThetaSize, 1))), spec);
  }

  Expr of_quantiles(const JsonField& spec, std::string_view type) {
    constexpr std::string_view kPrefix = "quantilesDoublesSketchTo";
    const std::string_view what = type.starts_with(kPrefix) ? type.substr(kPrefix.size()) : "";
    if (what == "Quantile") return of_sketch("ds_get_quantile", spec, spec["fraction"]);
    if (what == "Quantiles") return of_sketch("ds_get_quantiles", spec, spec["fractions"]);
    if (what == "Rank") return of_sketch("ds_rank", spec, spec["value"]);
    if (what == "CDF") return of_sketch("ds_cdf", spec, spec["splitPoints"]);
    if (what == "String") return call("ds_quantile_summary", sketch(spec["field"]));
    if (what != "Histogram") refuse(spec);
    if (!spec["splitPoints"].is_null()) return of_sketch("ds_histogram", spec, spec["splitPoints"]);
    return call("ds_histogram_bins", sketch(spec["field"]),
                make_long(spec["numBins"].integer_or(10, 2)));
  }

  [[noreturn]] static void refuse(const JsonField& spec) {
    spec["type"].unsupported(
        "arithmetic, fieldAccess, finalizingFieldAccess, constant, expression, a greatest or "
        "least, stddev, hyperUniqueCardinality, or one of an HLL, theta or quantiles sketch");
  }

  std::span<const Measure> measures_;
  const Scope& scope_;
};

}  // namespace

Measure bind_post_aggregator(const JsonField& spec, std::span<const Measure> measures,
                             const Scope& scope) {
  Measure measure = PostAggregatorBinder(measures, scope).bind(spec);
  measure.name = spec["name"].text();
  return measure;
}

}  // namespace ogham::native
