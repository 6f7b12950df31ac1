#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include "base/text_cursor.h"
#include "expr/aggregates/families.h"
#include "expr/aggregates/support.h"
#include "expr/conversion.h"
#include "expr/sketches/accumulator.h"
#include "expr/sketches/defaults.h"
#include "expr/sketches/fixed_buckets.h"
#include "expr/sketches/hashing.h"
#include "expr/sketches/quantiles.h"
#include "expr/sketches/settings.h"
#include "expr/sketches/theta.h"

// After resolve, a call's arguments are its inputs and then all of its settings. The input of a
// sketch of distinct values is either a sketch or a hash.

namespace ogham {
namespace {

using HllAccumulator = SketchAccumulator<Hll, std::int64_t>;
using ThetaAccumulator = SketchAccumulator<Theta, std::int64_t>;
using QuantilesAccumulator = SketchAccumulator<Quantiles, double>;
using BucketsAccumulator = SketchAccumulator<FixedBuckets, double>;

/// Checks that there are `required` arguments, and fills in those after them that are left out.
void complete(AggregateCall& call, std::size_t required, const std::vector<Expr>& fallbacks) {
  expect_arguments(call, required, required + fallbacks.size());
  call.args.append_range(std::span(fallbacks).subspan(call.args.size() - required));
}

/// Whether the input is a sketch, which must then be of this family.
bool is_sketch(const AggregateCall& call, const Expr& input, Type family) {
  if (!input.type.is_state()) return false;
  if (is_relabelling(input.type, family)) return true;
  fail(ErrorKind::kInvalidInput, "{} takes values or a {}, but was given a {}.",
       ascii_upper(call.function), family.sql_name(), input.type.sql_name());
}

void hash_unless_sketch(AggregateCall& call, Expr& input, Type family, Hashing hashing) {
  call.distinct = false;
  if (!is_sketch(call, input, family)) input = make_sketch_hash(std::move(input), hashing);
}

/// The sketch itself, or its estimate as a whole number.
template <typename Sketch>
std::function<Value(Sketch&)> sketch_or_count(Type result) {
  if (result.is_state()) return [](Sketch& sketch) { return sketch.bytes(); };
  return [](Sketch& sketch) { return std::int64_t{std::llround(sketch.estimate())}; };
}

template <Type kResult>
void resolve_hll(AggregateCall& call) {
  complete(call, 1,
           {make_long(sketch_defaults::kHllLgK), make_text(sketch_defaults::kHllType),
            make_text(sketch_defaults::kHllTextEncoding)});
  hll_of_settings(call.args[1], call.args[2]);
  const bool is_utf8 = choice_setting(call.args[3], "stringEncoding", {"utf16le", "utf8"}) == 1;
  call.args.pop_back();
  hash_unless_sketch(call, call.args[0], kHllSketchType,
                     is_utf8 ? Hashing::kHllUtf8 : Hashing::kHllUtf16);
  call.type = kResult;
}

template <Type kResult>
void resolve_hyper_unique(AggregateCall& call) {
  if (call.args.empty() || !kResult.is_state()) single_argument(call);
  for (Expr& input : call.args) {
    hash_unless_sketch(call, input, kHyperUniqueType, Hashing::kHyperUnique);
  }
  call.args.push_back(make_long(sketch_defaults::kHllLgK));
  call.args.push_back(make_text(sketch_defaults::kHllType));
  call.type = kResult;
}

std::unique_ptr<Accumulator> make_hll(const AggregateCall& call) {
  const std::size_t inputs = call.args.size() - 2;
  return std::make_unique<HllAccumulator>(HllAccumulator::Recipe{
      .result = call.type,
      .inputs = inputs,
      .start = [empty = hll_of_settings(call.args[inputs], call.args.back())] { return empty; },
      .finish = sketch_or_count<Hll>(call.type)});
}

template <Type kResult>
void resolve_theta(AggregateCall& call) {
  complete(call, 1, {make_long(sketch_defaults::kThetaSize)});
  theta_size_setting(call.args[1]);
  hash_unless_sketch(call, call.args[0], kThetaSketchType, Hashing::kTheta);
  call.type = kResult;
}

std::unique_ptr<Accumulator> make_theta(const AggregateCall& call) {
  return std::make_unique<ThetaAccumulator>(ThetaAccumulator::Recipe{
      .result = call.type,
      .start = [size = theta_size_setting(call.args[1])] { return Theta(size); },
      .finish = sketch_or_count<Theta>(call.type)});
}

void resolve_approx_count_distinct(AggregateCall& call) {
  const bool of_theta = single_argument(call).type == kThetaSketchType;
  if (of_theta) {
    call.function = "approx_count_distinct_ds_theta";
    resolve_theta<kLongType>(call);
  } else {
    resolve_hyper_unique<kLongType>(call);
  }
}

void take_numbers(AggregateCall& call, Type result) {
  if (call.distinct) {
    fail(ErrorKind::kInvalidInput, "{} does not take DISTINCT.", ascii_upper(call.function));
  }
  if (!is_sketch(call, call.args[0], kQuantilesSketchType)) {
    call.args[0] = coerce(std::move(call.args[0]), kDoubleType, {});
  }
  call.type = result;
}

double fraction_of(const AggregateCall& call) {
  const double fraction = number_setting(call.args[1], "probability");
  check_fraction(fraction);
  return fraction;
}

void resolve_quantiles_sketch(AggregateCall& call) {
  complete(call, 1, {make_long(sketch_defaults::kQuantilesK)});
  quantiles_k_setting(call.args[1]);
  take_numbers(call, kQuantilesSketchType);
}

void resolve_approx_quantile_ds(AggregateCall& call) {
  complete(call, 2, {make_long(sketch_defaults::kQuantilesK)});
  fraction_of(call);
  quantiles_k_setting(call.args[2]);
  take_numbers(call, kDoubleType);
}

void resolve_approx_quantile(AggregateCall& call) {
  complete(call, 2, {make_long(sketch_defaults::kQuantilesK)});
  const std::int64_t resolution = whole_setting(call.args[2], "resolution", 1, Quantiles::kKMax);
  const auto k = std::bit_ceil<std::uint32_t>(std::max(resolution, sketch_defaults::kQuantilesK));
  call.args[2] = make_long(k);
  resolve_approx_quantile_ds(call);
}

std::unique_ptr<Accumulator> make_quantiles(const AggregateCall& call) {
  QuantilesAccumulator::Recipe recipe = {
      .result = call.type,
      .start = [k = quantiles_k_setting(call.args.back())] { return Quantiles(k); },
      .finish = &Quantiles::bytes};
  if (!call.type.is_state())
    recipe.finish = std::bind_back(&Quantiles::quantile, fraction_of(call));
  return std::make_unique<QuantilesAccumulator>(std::move(recipe));
}

FixedBuckets::Layout layout_of(const AggregateCall& call) {
  const std::vector<Expr>& args = call.args;
  const FixedBuckets::Layout layout = {
      .buckets = static_cast<std::size_t>(
          whole_setting(args[2], "numBuckets", 1, FixedBuckets::kBucketsMax)),
      .low = number_setting(args[3], "lowerLimit"),
      .high = number_setting(args[4], "upperLimit"),
      .clips = choice_setting(args[5], "outlierHandlingMode", {"clip", "ignore", "overflow"}) == 0};
  const double width = (layout.high - layout.low) / static_cast<double>(layout.buckets);
  if (std::isnormal(width) && width > 0) return layout;
  fail(ErrorKind::kInvalidInput, "The upperLimit must be above the lowerLimit.");
}

void resolve_fixed_buckets(AggregateCall& call) {
  complete(call, 5, {make_text("ignore")});
  fraction_of(call);
  layout_of(call);
  call.args[0] = coerce(std::move(call.args[0]), kDoubleType, {});
  take_numbers(call, kDoubleType);
}

std::unique_ptr<Accumulator> make_fixed_buckets(const AggregateCall& call) {
  return std::make_unique<BucketsAccumulator>(BucketsAccumulator::Recipe{
      .result = call.type,
      .start = [layout = layout_of(call)] { return FixedBuckets(layout); },
      .finish = std::bind_back(&FixedBuckets::quantile, fraction_of(call))});
}

}  // namespace

std::vector<AggregateFunction> sketch_aggregates() {
  return {
      {.name = "approx_count_distinct",
       .doc = "About how many distinct values there are, or are in HLL or theta sketches.",
       .resolve = resolve_approx_count_distinct,
       .make = make_hll},
      {.name = "approx_count_distinct_builtin",
       .doc = "The rounded estimate of HYPER_UNIQUE(x).",
       .resolve = resolve_hyper_unique<kLongType>,
       .make = make_hll},
      {.name = "approx_count_distinct_ds_hll",
       .doc = "The rounded estimate of DS_HLL, whose arguments it takes.",
       .resolve = resolve_hll<kLongType>,
       .make = make_hll},
      {.name = "approx_count_distinct_ds_theta",
       .doc = "The rounded estimate of DS_THETA, whose arguments it takes.",
       .resolve = resolve_theta<kLongType>,
       .make = make_theta},
      {.name = "approx_quantile",
       .doc = "With `x, fraction[, resolution]`: APPROX_QUANTILE_DS with a k of at least that "
              "resolution.",
       .resolve = resolve_approx_quantile,
       .make = make_quantiles},
      {.name = "approx_quantile_ds",
       .doc = "With `x, fraction[, k]`: that quantile of DS_QUANTILES_SKETCH; NaN of no values.",
       .resolve = resolve_approx_quantile_ds,
       .make = make_quantiles},
      {.name = "approx_quantile_fixed_buckets",
       .doc = "With `x, fraction, buckets, low, high[, outliers]`: that quantile of a histogram. "
              "Values beyond its limits count only if `outliers` is 'clip'.",
       .resolve = resolve_fixed_buckets,
       .make = make_fixed_buckets},
      {.name = "ds_hll",
       .doc = "With `x[, lgK[, tgtHllType[, stringEncoding]]]`: an HLL sketch of the values, or "
              "the union of such sketches.",
       .resolve = resolve_hll<kHllSketchType>,
       .make = make_hll},
      {.name = "ds_quantiles_sketch",
       .doc = "With `x[, k]`: a quantiles sketch of the numbers, or the union of such sketches.",
       .resolve = resolve_quantiles_sketch,
       .make = make_quantiles},
      {.name = "ds_theta",
       .doc = "With `x[, size]`: a theta sketch of the values, or the union of such sketches.",
       .resolve = resolve_theta<kThetaSketchType>,
       .make = make_theta},
      {.name = "hyper_unique",
       .doc = "An HLL sketch of the values of all its arguments, the empty string included.",
       .resolve = resolve_hyper_unique<kHyperUniqueType>,
       .make = make_hll},
  };
}

}  // namespace ogham
