#include <array>
#include <utility>

#include <fmt/format.h>

#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "expr/function.h"
#include "expr/sketches/defaults.h"
#include "formats/json_field.h"
#include "ingest/metric_source.h"
#include "ingest/row_order.h"

namespace ogham {
namespace {

struct ValueType {
  std::string_view name;
  Type type;
  TypeKind timed;
};

constexpr auto kValueTypes =
    std::to_array<ValueType>({{"long", kLongType, TypeKind::kTimedLong},
                              {"float", kFloatType, TypeKind::kTimedFloat},
                              {"double", kDoubleType, TypeKind::kTimedDouble},
                              {"string", kStringType, TypeKind::kTimedString}});

StoredColumn combined_by(std::string_view combiner, Type type, std::vector<Expr> settings = {}) {
  return {.field = {.type = type},
          .indexed = false,
          .combiner = std::string(combiner),
          .combiner_settings = std::move(settings)};
}

/// Of a field or an expression, which the caller then sets.
MetricSource of_values(StoredColumn column, Type input_type) {
  return {.column = std::move(column), .input_type = input_type};
}

void parse_input(const JsonField& given, const Formula::Surroundings& surroundings,
                 MetricSource& metric) {
  if (given["expression"].is_null()) {
    metric.field = given["fieldName"].text();
  } else if (given["fieldName"].is_null()) {
    metric.formula = Formula::of_expression(given["expression"], surroundings);
  } else {
    given.invalid("must not have both a fieldName and an expression");
  }
}

std::optional<MetricSource> parse_typed(const JsonField& given, std::string_view type) {
  for (const ValueType& value : kValueTypes) {
    if (!type.starts_with(value.name)) continue;
    const std::string_view kind = type.substr(value.name.size());
    if (value.type.is_numeric() && (kind == "Sum" || kind == "Min" || kind == "Max"))
      return of_values(combined_by(ascii_lower(kind), value.type), value.type);
    if (kind != "First" && kind != "Last") continue;
    const std::string_view combiner = kind == "First" ? "earliest_state" : "latest_state";
    MetricSource metric = of_values(combined_by(combiner, {value.timed}), value.type);
    metric.time_field = given["timeColumn"].text_or(kTimeColumn);
    return metric;
  }
  return std::nullopt;
}

Expr size_setting(const JsonField& given, std::int64_t fallback) {
  return make_literal(given.integer_or(fallback, 1), kLongType);
}

/// A number and its text are different values to a sketch, so each is taken as it comes.
MetricSource sketch_of_values(const JsonField& given, StoredColumn column) {
  const auto bind = [name = given["fieldName"].text()](const native::Scope& scope) {
    return scope.column(name);
  };
  return {.column = std::move(column),
          .formula = Formula(bind, {.is_multi_value = [](std::string_view) { return true; }})};
}

MetricSource sketch_of_sketches(const JsonField& given, StoredColumn column,
                                std::string_view encoded_type) {
  const auto bind = [name = given["fieldName"].text(), encoded_type](const native::Scope& scope) {
    return resolve_call("complex_decode_base64", {make_text(encoded_type), scope.column(name)}, {});
  };
  return {.column = std::move(column), .formula = Formula(bind), .reads_sketches = true};
}

std::optional<MetricSource> parse_sketch(const JsonField& given, std::string_view type) {
  if (type == "HLLSketchBuild" || type == "HLLSketchMerge") {
    given.refuse({"processAsArray"});
    StoredColumn column = combined_by(
        "ds_hll", {TypeKind::kHllSketch},
        {size_setting(given["lgK"], sketch_defaults::kHllLgK),
         make_text(given["tgtHllType"].text_or(sketch_defaults::kHllType)),
         make_text(given["stringEncoding"].text_or(sketch_defaults::kHllTextEncoding))});
    return type == "HLLSketchBuild" ? sketch_of_values(given, std::move(column))
                                    : sketch_of_sketches(given, std::move(column), "HLLSketch");
  }
  if (type == "thetaSketch") {
    StoredColumn column = combined_by("ds_theta", {TypeKind::kThetaSketch},
                                      {size_setting(given["size"], sketch_defaults::kThetaSize)});
    return given["isInputThetaSketch"].flag_or(false)
               ? sketch_of_sketches(given, std::move(column), "thetaSketch")
               : sketch_of_values(given, std::move(column));
  }
  if (type == "hyperUnique") {
    given.refuse({"isInputHyperUnique"});
    return sketch_of_values(given, combined_by("hyper_unique", {TypeKind::kHyperUnique}));
  }
  if (type != "quantilesDoublesSketch") return std::nullopt;
  return of_values(combined_by("ds_quantiles_sketch", {TypeKind::kQuantilesSketch},
                               {size_setting(given["k"], sketch_defaults::kQuantilesK)}),
                   kDoubleType);
}

MetricSource parse_unfiltered(const JsonField& given) {
  const std::string type = given["type"].text();
  if (type == "count") return {.column = combined_by("sum", kLongType), .input_type = kLongType};
  if (type == "variance")
    return of_values(combined_by("variance_state", {TypeKind::kVariance}), kDoubleType);
  if (std::optional<MetricSource> metric = parse_typed(given, type)) return *std::move(metric);
  if (std::optional<MetricSource> metric = parse_sketch(given, type)) return *std::move(metric);
  given["type"].unsupported(
      "count; the Sum, Min, Max, First or Last of long, float or double, as in longSum; "
      "stringFirst, stringLast, variance, filtered, hyperUnique, HLLSketchBuild, HLLSketchMerge, "
      "thetaSketch or quantilesDoublesSketch");
}

}  // namespace

MetricSource MetricSource::parse(const JsonField& given,
                                 const Formula::Surroundings& surroundings) {
  if (given["type"].text() == "filtered") {
    MetricSource metric = parse(given["aggregator"].required(), surroundings);
    metric.filters.push_back(Formula::of_filter(given["filter"].required(), surroundings));
    metric.column.field.name = given["name"].text_or(metric.column.field.name);
    return metric;
  }
  MetricSource metric = parse_unfiltered(given);
  if (!metric.formula && given["type"].text() != "count") parse_input(given, surroundings, metric);
  metric.column.field.name = given["name"].text_or("");
  // The aggregate checks its own settings.
  given["type"].parsed([&](const std::string& /*type*/) {
    return combiner_call(metric.column,
                         {.columns = {Vector::constant(metric.column.field.type, {}, 0)}});
  });
  return metric;
}

}  // namespace ogham
