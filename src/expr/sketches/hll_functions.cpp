#include <cmath>

#include "expr/sketches/calls.h"
#include "expr/sketches/hll.h"
#include "expr/sketches/settings.h"

namespace ogham::sketch_calls {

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

}  // namespace ogham::sketch_calls
