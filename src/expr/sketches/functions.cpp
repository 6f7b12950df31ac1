#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <limits>
#include <utility>

#include <absl/strings/escaping.h>

#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"
#include "expr/sketches/hashing.h"
#include "expr/sketches/quantiles.h"
#include "expr/sketches/settings.h"
#include "expr/sketches/theta.h"
#include "vector/nested.h"
#include "vector/vector_builder.h"

// The scalar functions of sketches. As in Druid, a NULL sketch is an empty one.

namespace ogham {
namespace {

using Kind = Parameter::Kind;
using Text = std::string_view;

constexpr Text kDecode = "complex_decode_base64";
constexpr Type kDoublesType = kDoubleType.array();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr std::int64_t kBinsMax = 100'000;

/// One row's arguments: the sketches, and the numbers among the rest.
struct Row {
  std::vector<Text> sketches;
  std::vector<double> numbers;  // NaN for NULL.

  Text sketch() const { return sketches.front(); }
};

using RowFunction = std::function<Value(const Row& row)>;

void read_row(std::span<const Vector> args, std::size_t place, Row& row) {
  row.sketches.clear();
  row.numbers.clear();
  for (const Vector& arg : args) {
    const bool is_null = is_null_at(arg, place);
    if (arg.type().is_state()) {
      row.sketches.push_back(is_null ? Text() : Operand<Text>(arg)[place]);
    } else if (arg.type() == kDoubleType) {
      row.numbers.push_back(is_null ? kNaN : Operand<double>(arg)[place]);
    }
  }
}

/// `prepare` checks the call's settings.
std::vector<Overload> prepared_rows(std::function<RowFunction(const Expr& call)> prepare) {
  return {{.make_kernel = [prepare = std::move(prepare)](const Expr& call) -> Kernel {
    return [compute = prepare(call), type = call.type](std::span<const Vector> args,
                                                       std::size_t rows) {
      VectorBuilder results(type);
      Row row;
      for (std::size_t place = 0; place < rows; ++place) {
        read_row(args, place, row);
        results.append_value(compute(row));
      }
      return results.finish();
    };
  }}};
}

std::vector<Overload> by_row(RowFunction compute) {
  return prepared_rows([compute = std::move(compute)](const Expr& /*call*/) { return compute; });
}

/// Text stands for the sketch that it holds in Base64.
Expr as_sketch(Expr given, Type family) {
  if (given.type == kStringType) return fold(make_call(kDecode, family, std::move(given)));
  if (given.type == kNullType || is_relabelling(given.type, family)) {
    return convert(std::move(given), family, {});
  }
  fail(ErrorKind::kInvalidInput, "This function takes a {}, but was given a {}.", family.sql_name(),
       given.type.sql_name());
}

Expr checked_call(Text name, Type result, std::vector<Expr> args) {
  Expr call = make_call(name, result, std::move(args));
  make_kernel(call);
  return call;
}

/// Gives a registered function's name to its `resolve`, which is a plain pointer.
template <std::size_t kSize>
struct Name {
  // NOLINTNEXTLINE(google-explicit-constructor, modernize-avoid-c-arrays): it is a string literal.
  constexpr Name(const char (&given)[kSize]) : letters(std::to_array(given)) {}
  constexpr Text text() const { return letters.data(); }

  std::array<char, kSize> letters;
};

struct Entry {
  Text doc;
  std::vector<Parameter> parameters;
  std::vector<Overload> overloads;
  std::vector<Text> sql;
};

/// A function of one sketch and then of numbers.
template <Name kName, Type kFamily, Type kResult>
ScalarFunction of_one(Entry entry) {
  const auto resolve = [](std::vector<Expr> args, const TimeZone& zone) {
    args[0] = as_sketch(std::move(args[0]), kFamily);
    for (Expr& arg : std::span(args).subspan(1)) arg = coerce(std::move(arg), kDoubleType, zone);
    return checked_call(kName.text(), kResult, std::move(args));
  };
  entry.parameters.insert(entry.parameters.begin(), {.name = "sketch"});
  return {.name = kName.text(),
          .doc = entry.doc,
          .parameters = std::move(entry.parameters),
          .overloads = std::move(entry.overloads),
          .resolve = resolve,
          .sql = std::move(entry.sql)};
}

/// A function of several sketches, before which may come all of its settings. It then has them.
template <Name kName, Type kFamily>
ScalarFunction of_several(const Entry& entry) {
  const auto resolve = [](std::vector<Expr> args, const TimeZone& /*zone*/) {
    const std::vector<Expr> fallbacks =
        kFamily == kThetaSketchType ? arguments(make_long(Theta::kSizeDefault))
                                    : arguments(make_long(Hll::kLgKDefault), make_text("HLL_4"));
    if (!args[0].type.is_numeric()) args.insert_range(args.begin(), fallbacks);
    if (args.size() <= fallbacks.size()) {
      fail(ErrorKind::kInvalidInput, "{} needs a sketch after its settings.", kName.text());
    }
    for (Expr& arg : std::span(args).subspan(fallbacks.size())) {
      arg = as_sketch(std::move(arg), kFamily);
    }
    return checked_call(kName.text(), kFamily, std::move(args));
  };
  return {.name = kName.text(),
          .doc = entry.doc,
          .parameters = {{"sketch"}, {.name = "sketch", .kind = Kind::kRepeated}},
          .overloads = entry.overloads,
          .resolve = resolve,
          .sql = entry.sql};
}

Value pack_doubles(const std::vector<double>& numbers) {
  std::string bytes;
  NestedWriter writer(bytes);
  writer.begin_array();
  for (const double number : numbers) writer.add(number);
  writer.end();
  return bytes;
}

int deviations_of(const Expr& call) {
  return static_cast<int>(whole_setting(call.args[1], "numStdDev", 1, 3));
}

void add_hll_functions(FunctionRegistry& registry) {
  registry.add(of_one<"hll_sketch_estimate", kHllSketchType, kDoubleType>({
      .doc = "About how many distinct values an HLL sketch has, rounded if `round` is TRUE.",
      .parameters = {{"round", Kind::kSetting, kBooleanType, std::int64_t{0}}},
      .overloads = by_row([](const Row& row) {
        const double estimate = Hll::read(row.sketch()).estimate();
        return row.numbers[0] == 1 ? std::round(estimate) : estimate;
      }),
      .sql = {"HLL_SKETCH_ESTIMATE"},
  }));
  registry.add(of_one<"hll_sketch_estimate_with_error_bounds", kHllSketchType, kDoublesType>({
      .doc = "The estimate, and its lower and upper bounds at 1, 2 or 3 standard deviations.",
      .parameters = {{"deviations", Kind::kSetting, kLongType, std::int64_t{1}}},
      .overloads = prepared_rows([](const Expr& call) {
        return [deviations = deviations_of(call)](const Row& row) {
          const auto [value, low, high] = Hll::read(row.sketch()).bounds(deviations);
          return pack_doubles({value, low, high});
        };
      }),
      .sql = {"HLL_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS"},
  }));
  registry.add(of_one<"hll_sketch_to_string", kHllSketchType, kStringType>({
      .doc = "A description of an HLL sketch.",
      .overloads = by_row([](const Row& row) { return Hll::read(row.sketch()).summary(); }),
      .sql = {"HLL_SKETCH_TO_STRING"},
  }));
  registry.add(of_several<"hll_sketch_union", kHllSketchType>({
      .doc = "The union of HLL sketches. Its lgK and tgtHllType may come first.",
      .overloads = prepared_rows([](const Expr& call) {
        return [empty = hll_of_settings(call.args[0], call.args[1])](const Row& row) {
          Hll all = empty;
          for (const Text sketch : row.sketches) all.merge(sketch);
          return all.bytes();
        };
      }),
      .sql = {"HLL_SKETCH_UNION"},
  }));
}

RowFunction prepare_theta_bounds(const Expr& call) {
  return [deviations = deviations_of(call)](const Row& row) {
    const auto [value, low, high] = theta_bounds(row.sketch(), deviations);
    std::string bytes;
    NestedWriter writer(bytes);
    const auto add = [&writer](Text key, auto number) {
      writer.add(key);
      writer.add(number);
    };
    writer.begin_object();
    add("estimate", value);
    add("highBound", high);
    add("lowBound", low);
    add("numStdDev", std::int64_t{deviations});
    writer.end();
    return bytes;
  };
}

/// The result is never larger than the first sketch, so the size is only checked.
std::vector<Overload> narrowing(std::string (*combine)(std::span<const Text>)) {
  return prepared_rows([combine](const Expr& call) {
    theta_size_setting(call.args[0]);
    return [combine](const Row& row) { return combine(row.sketches); };
  });
}

void add_theta_functions(FunctionRegistry& registry) {
  registry.add(of_one<"theta_sketch_estimate", kThetaSketchType, kDoubleType>({
      .doc = "About how many distinct values a theta sketch has.",
      .overloads = by_row([](const Row& row) { return theta_bounds(row.sketch(), 1).value; }),
      .sql = {"THETA_SKETCH_ESTIMATE"},
  }));
  registry.add(of_one<"theta_sketch_estimate_with_error_bounds", kThetaSketchType, kJsonType>({
      .doc = "As JSON, the estimate and its bounds at 1, 2 or 3 standard deviations.",
      .parameters = {{"deviations", Kind::kSetting, kLongType}},
      .overloads = prepared_rows(prepare_theta_bounds),
      .sql = {"THETA_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS"},
  }));
  registry.add(of_one<"theta_sketch_to_string", kThetaSketchType, kStringType>({
      .doc = "A description of a theta sketch.",
      .overloads = by_row([](const Row& row) { return theta_summary(row.sketch()); }),
      .sql = {"THETA_SKETCH_TO_STRING"},
  }));
  registry.add(of_several<"theta_sketch_union", kThetaSketchType>({
      .doc = "A theta sketch of what is in any of them. Its size may come first.",
      .overloads = prepared_rows([](const Expr& call) {
        return [size = theta_size_setting(call.args[0])](const Row& row) {
          Theta all(size);
          for (const Text sketch : row.sketches) all.merge(sketch);
          return all.bytes();
        };
      }),
      .sql = {"THETA_SKETCH_UNION"},
  }));
  registry.add(of_several<"theta_sketch_intersect", kThetaSketchType>({
      .doc = "A theta sketch of what is in all of them. A size may come first.",
      .overloads = narrowing(theta_intersection),
      .sql = {"THETA_SKETCH_INTERSECT"},
  }));
  registry.add(of_several<"theta_sketch_not", kThetaSketchType>({
      .doc = "A theta sketch of what is in the first and in no other. A size may come first.",
      .overloads = narrowing(theta_difference),
      .sql = {"THETA_SKETCH_NOT"},
  }));
}

/// The share of the values below each point, and then below infinity.
std::vector<double> shares_below(const Quantiles& sketch, std::vector<double> points) {
  const auto is_nan = [](double point) { return std::isnan(point); };
  if (std::ranges::any_of(points, is_nan) || !std::ranges::is_sorted(points)) {
    fail(ErrorKind::kInvalidInput, "The split points must be numbers, in ascending order.");
  }
  for (double& point : points) point = sketch.rank(point);
  points.push_back(sketch.count() == 0 ? kNaN : 1);
  return points;
}

Value histogram(const Quantiles& sketch, std::vector<double> points) {
  std::vector<double> bins = shares_below(sketch, std::move(points));
  double before = 0;
  for (double& bin : bins) {
    const double below = std::round(bin * static_cast<double>(sketch.count()));
    bin = below - std::exchange(before, below);
  }
  return pack_doubles(bins);
}

RowFunction prepare_even_histogram(const Expr& call) {
  return [bins = whole_setting(call.args[1], "numBins", 2, kBinsMax)](const Row& row) {
    const Quantiles sketch = Quantiles::read(row.sketch());
    const double least = sketch.quantile(0);
    const double width = (sketch.quantile(1) - least) / static_cast<double>(bins);
    // If the values are all alike they go in the first bin.
    std::vector<double> points(bins - 1, std::numeric_limits<double>::infinity());
    for (std::size_t i = 0; i < points.size() && std::isnormal(width); ++i) {
      points[i] = least + (width * static_cast<double>(i + 1));
    }
    return histogram(sketch, std::move(points));
  };
}

Value quantiles_at(const Row& row) {
  const Quantiles sketch = Quantiles::read(row.sketch());
  std::vector<double> values = row.numbers;
  for (double& value : values) value = sketch.quantile(value);
  return pack_doubles(values);
}

void add_quantiles_functions(FunctionRegistry& registry) {
  constexpr Type kFamily = kQuantilesSketchType;
  const auto one_or_more = [](Text name) {
    return std::vector<Parameter>{{name}, {.name = name, .kind = Kind::kRepeated}};
  };
  registry.add(of_one<"ds_get_quantile", kFamily, kDoubleType>({
      .doc = "The value at a fraction, from 0 to 1, of a quantiles sketch; NaN if it is empty.",
      .parameters = {{"fraction"}},
      .overloads = by_row(
          [](const Row& row) { return Quantiles::read(row.sketch()).quantile(row.numbers[0]); }),
      .sql = {"DS_GET_QUANTILE"},
  }));
  registry.add(of_one<"ds_get_quantiles", kFamily, kDoublesType>({
      .doc = "An array of the values at those fractions.",
      .parameters = one_or_more("fraction"),
      .overloads = by_row(quantiles_at),
      .sql = {"DS_GET_QUANTILES"},
  }));
  registry.add(of_one<"ds_rank", kFamily, kDoubleType>({
      .doc = "The fraction of a quantiles sketch's values that are less than x.",
      .parameters = {{"x"}},
      .overloads =
          by_row([](const Row& row) { return Quantiles::read(row.sketch()).rank(row.numbers[0]); }),
      .sql = {"DS_RANK"},
  }));
  registry.add(of_one<"ds_cdf", kFamily, kDoublesType>({
      .doc = "An array of the fractions that are less than each point, and then 1.",
      .parameters = one_or_more("point"),
      .overloads = by_row([](const Row& row) {
        return pack_doubles(shares_below(Quantiles::read(row.sketch()), row.numbers));
      }),
      .sql = {"DS_CDF"},
  }));
  registry.add(of_one<"ds_histogram", kFamily, kDoublesType>({
      .doc = "An array of how many values there are before the first point, and from each on.",
      .parameters = one_or_more("point"),
      .overloads = by_row(
          [](const Row& row) { return histogram(Quantiles::read(row.sketch()), row.numbers); }),
      .sql = {"DS_HISTOGRAM"},
  }));
  registry.add(of_one<"ds_histogram_bins", kFamily, kDoublesType>({
      .doc = "A histogram in bins of equal width, from the least value to the greatest.",
      .parameters = {{"bins", Kind::kSetting, kLongType, std::int64_t{10}}},
      .overloads = prepared_rows(prepare_even_histogram),
  }));
  registry.add(of_one<"ds_quantiles_count", kFamily, kLongType>({
      .doc = "How many values a quantiles sketch has been given.",
      .overloads = by_row([](const Row& row) {
        return static_cast<std::int64_t>(Quantiles::read(row.sketch()).count());
      }),
  }));
  registry.add(of_one<"ds_quantile_summary", kFamily, kStringType>({
      .doc = "A description of a quantiles sketch.",
      .overloads = by_row([](const Row& row) { return Quantiles::read(row.sketch()).summary(); }),
      .sql = {"DS_QUANTILE_SUMMARY"},
  }));
}

Expr resolve_decode(std::vector<Expr> args, const TimeZone& zone) {
  constexpr std::array kFamilies = {kHllSketchType, kHyperUniqueType, kThetaSketchType,
                                    kQuantilesSketchType};
  const std::size_t family = choice_setting(
      args[0], "type", {"HLLSketch", "hyperUnique", "thetaSketch", "quantilesDoublesSketch"});
  return make_call(kDecode, kFamilies[family], coerce(std::move(args[1]), kStringType, zone));
}

auto prepare_decode(const Expr& call) {
  return [family = call.type](Text text) {
    // SQL's results have a sketch in quotation marks.
    if (text.size() > 1 && text.starts_with('"')) text = text.substr(1, text.size() - 2);
    std::string bytes;
    if (!absl::Base64Unescape(text, &bytes)) {
      fail(ErrorKind::kInvalidInput, "The text of a {} is not Base64.", family.sql_name());
    }
    if (family == kThetaSketchType) {
      theta_bounds(bytes, 1);
    } else if (family == kQuantilesSketchType) {
      Quantiles::read(bytes);
    } else {
      Hll::read(bytes);
    }
    return bytes;
  };
}

}  // namespace

void add_sketch_functions(FunctionRegistry& registry) {
  add_sketch_hash_function(registry);
  add_hll_functions(registry);
  add_theta_functions(registry);
  add_quantiles_functions(registry);
  registry.add({
      .name = kDecode,
      .doc = "The sketch that Base64 stands for. Its type is 'HLLSketch', 'hyperUnique', "
             "'thetaSketch' or 'quantilesDoublesSketch'.",
      .parameters = {{.name = "type", .kind = Kind::kSetting}, {"text"}},
      .overloads = {prepared(prepare_decode)},
      .resolve = resolve_decode,
      .sql = {"DECODE_BASE64_COMPLEX", "COMPLEX_DECODE_BASE64"},
  });
}

}  // namespace ogham
