#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/wire.h"
#include "expr/conversion.h"
#include "expr/evaluator.h"
#include "expr/function.h"
#include "expr/functions/families.h"
#include "expr/functions/kernel_tools.h"
#include "expr/lambda.h"
#include "vector/batch.h"
#include "vector/nested_vectors.h"
#include "vector/vector_builder.h"

// A call's arguments are the body, the number of arrays, the arrays, and the body's other columns.

namespace ogham {
namespace {

constexpr std::size_t kSettings = 2;
constexpr std::size_t kCombinationsMax = 10'000'000;

/// The body's input, with a row for each combination of elements.
struct Combinations {
  Batch batch;
  std::vector<std::uint32_t> offsets;  // Where those of each of the call's rows start, and the end.
  std::vector<std::uint8_t> nulls;     // 1 for a row of the call that has a NULL array.
};

Combinations combine(std::span<const Vector> args, std::size_t rows) {
  const auto count = static_cast<std::size_t>(args[1].values<std::int64_t>()[0]);
  const std::span<const Vector> arrays = args.subspan(kSettings, count);
  std::vector<Vector> lists;
  for (const Vector& array : arrays) lists.push_back(unpack_arrays(array.flatten()));

  Combinations result = {.offsets = {0}, .nulls = std::vector<std::uint8_t>(rows)};
  std::vector<std::vector<std::uint32_t>> elements(count);
  std::vector<std::uint32_t> origins;
  for (std::uint32_t row = 0; row < rows; ++row) {
    const auto length = [&](std::size_t i) {
      return lists[i].offsets()[row + 1] - lists[i].offsets()[row];
    };
    std::size_t combinations = 1;
    for (std::size_t i = 0; i < count; ++i) {
      combinations = std::min(combinations * length(i), kCombinationsMax + 1);
      if (is_null_at(arrays[i], row)) result.nulls[row] = 1;
    }
    if ((origins.size() + combinations) * count > kCombinationsMax) {
      fail(ErrorKind::kResourceLimit, "A lambda would run for more than {} elements in {} rows.",
           kCombinationsMax, rows);
    }
    for (std::uint32_t number = 0; number < combinations; ++number) {
      // The last array varies fastest.
      for (std::uint32_t rest = number, i = count; i-- > 0; rest /= length(i)) {
        elements[i].push_back(lists[i].offsets()[row] + (rest % length(i)));
      }
      origins.push_back(row);
    }
    result.offsets.push_back(static_cast<std::uint32_t>(origins.size()));
  }

  result.batch.rows = origins.size();
  for (std::size_t i = 0; i < count; ++i) {
    result.batch.columns.push_back(lists[i].elements().take(Rows::list(elements[i])));
  }
  for (const Vector& other : args.subspan(kSettings + count)) {
    result.batch.columns.push_back(other.take(Rows::list(origins)));
  }
  return result;
}

Vector evaluate_flat(const Evaluator& body, const Batch& input) {
  Vector values = body.evaluate(input).flatten();
  if (!values.is_multi_value()) return values;
  fail(ErrorKind::kInvalidInput, "A lambda cannot give a multi-value string. Make it an array.");
}

Vector map_elements(const Evaluator& body, Type type, const Combinations& input) {
  Vector elements =
      input.batch.rows == 0 ? Vector::flat(type.element(), 0) : evaluate_flat(body, input.batch);
  return pack_arrays(Vector::list(type, input.offsets, std::move(elements)));
}

/// The combinations for which the body is TRUE.
std::vector<std::uint32_t> select(const Evaluator& body, const Combinations& input) {
  return input.batch.rows == 0 ? std::vector<std::uint32_t>() : body.select(input.batch);
}

/// Where the rows start among the selected combinations.
std::vector<std::uint32_t> offsets_within(std::span<const std::uint32_t> selected,
                                          std::vector<std::uint32_t> offsets) {
  for (std::uint32_t& offset : offsets) {
    offset =
        static_cast<std::uint32_t>(std::ranges::lower_bound(selected, offset) - selected.begin());
  }
  return offsets;
}

Vector filter_elements(const Evaluator& body, Type type, const Combinations& input) {
  const std::vector<std::uint32_t> kept = select(body, input);
  return pack_arrays(Vector::list(type, offsets_within(kept, input.offsets),
                                  input.batch.columns[0].take(Rows::list(kept))));
}

template <bool kNeedsAll>
Vector test_elements(const Evaluator& body, Type type, const Combinations& input) {
  const std::vector<std::uint32_t> kept = offsets_within(select(body, input), input.offsets);
  Vector result = Vector::flat(type, input.nulls.size());
  for (std::size_t row = 0; row < result.size(); ++row) {
    const std::uint32_t needed = kNeedsAll ? input.offsets[row + 1] - input.offsets[row] : 1;
    result.mutable_values<std::int64_t>()[row] = kept[row + 1] - kept[row] >= needed;
  }
  return result;
}

Vector with_nulls(Vector values, std::span<const std::uint8_t> nulls) {
  for (std::size_t row = 0; row < nulls.size(); ++row) {
    if (nulls[row] != 0) values.mutable_nulls()[row] = 1;
  }
  return values;
}

/// All rows take their first step together, then those with a second element, and so on.
Vector fold_elements(const Evaluator& body, Type type, std::span<const Vector> args,
                     std::size_t rows) {
  const Combinations input = combine(args, rows);
  const auto accumulator = static_cast<std::size_t>(args[1].values<std::int64_t>()[0]);
  Vector running = args[kSettings + accumulator].flatten();
  std::vector<std::uint32_t> active(rows);
  std::ranges::iota(active, 0U);

  VectorBuilder results(type);
  std::vector<std::uint32_t> result_of_row(rows);
  for (std::uint32_t step = 0;; ++step) {
    std::vector<std::uint32_t> going_on;
    std::vector<std::uint32_t> elements;
    for (std::uint32_t place = 0; place < active.size(); ++place) {
      const std::uint32_t row = active[place];
      if (input.offsets[row] + step < input.offsets[row + 1]) {
        active[going_on.size()] = row;
        going_on.push_back(place);
        elements.push_back(input.offsets[row] + step);
      } else {
        result_of_row[row] = static_cast<std::uint32_t>(results.size());
        results.append_value(input.nulls[row] != 0 ? Value() : running.value_at(place));
      }
    }
    if (going_on.empty()) return results.finish().take(Rows::list(result_of_row));
    active.resize(going_on.size());
    Batch batch = input.batch.take(Rows::list(elements));
    batch.columns[accumulator] = running.take(Rows::list(going_on));
    running = evaluate_flat(body, batch);
  }
}

Evaluator body_of(const Expr& call) {
  return Evaluator(deserialise<Expr>(std::get<std::string>(call.args[0].value)));
}

template <Vector (*kCompute)(const Evaluator&, Type, const Combinations&)>
Kernel elementwise_kernel(const Expr& call) {
  return [body = body_of(call), type = call.type](std::span<const Vector> args, std::size_t rows) {
    const Combinations input = combine(args, rows);
    return with_nulls(kCompute(body, type, input), input.nulls);
  };
}

Kernel fold_kernel(const Expr& call) {
  return std::bind_front(fold_elements, body_of(call), call.type);
}

Type result_type(std::string_view function, const Lambda& lambda) {
  if (function == functions::kMap) return lambda.body.type.array();
  return function == functions::kFilter ? lambda.arrays[0].type : lambda.body.type;
}

}  // namespace

Expr make_application(std::string_view function, Lambda lambda) {
  if (lambda.body.type == kNullType) lambda.body = make_literal({}, kStringType);
  if (lambda.body.type.is_state()) {
    fail(ErrorKind::kInvalidInput, "A lambda cannot give a {}.", lambda.body.type.native_name());
  }
  const Type type = result_type(function, lambda);
  std::vector<Expr> args = arguments(make_text(serialise(lambda.body)),
                                     make_literal(std::ssize(lambda.arrays), kLongType));
  std::ranges::move(lambda.arrays, std::back_inserter(args));
  if (lambda.start) args.push_back(make_cast(*std::move(lambda.start), type));
  std::ranges::move(lambda.captured, std::back_inserter(args));
  return fold(make_call(function, type, std::move(args)));
}

// Calls of these are made by make_application.
void add_lambda_functions(FunctionRegistry& registry) {
  const auto add = [&](std::string_view name, Kernel (*make)(const Expr&), std::string_view doc) {
    registry.add({.name = name, .doc = doc, .overloads = {{.make_kernel = make}}});
  };
  add(functions::kMap, elementwise_kernel<map_elements>, "A lambda's value for each element.");
  add(functions::kFilter, elementwise_kernel<filter_elements>, "The elements that pass a lambda.");
  add(functions::kAny, elementwise_kernel<test_elements<false>>, "Whether any element passes.");
  add(functions::kAll, elementwise_kernel<test_elements<true>>, "Whether every element passes.");
  add(functions::kFold, fold_kernel, "A lambda of each element in turn and its last value.");
}

}  // namespace ogham
