#include <algorithm>
#include <cmath>

#include "expr/sketches/calls.h"
#include "expr/sketches/quantiles.h"
#include "expr/sketches/settings.h"

namespace ogham::sketch_calls {
namespace {

constexpr std::int64_t kBinsMax = 100'000;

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

}  // namespace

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

}  // namespace ogham::sketch_calls
