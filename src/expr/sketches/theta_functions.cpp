#include "expr/sketches/calls.h"
#include "expr/sketches/settings.h"
#include "expr/sketches/theta.h"
#include "vector/nested.h"

namespace ogham::sketch_calls {
namespace {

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

}  // namespace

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

}  // namespace ogham::sketch_calls
