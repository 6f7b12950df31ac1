#include <utility>

#include "base/error.h"
#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"
#include "vector/order.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

constexpr Parameter::Kind kRepeated = Parameter::Kind::kRepeated;

template <const std::string_view& kName>
Expr resolve_connective(std::vector<Expr> args, const TimeZone& zone) {
  for (Expr& arg : args) arg = coerce(std::move(arg), kBooleanType, zone);
  return make_call(kName, kBooleanType, std::move(args));
}

Expr resolve_case(std::vector<Expr> args, const TimeZone& zone) {
  if (args.size() % 2 == 0) args.push_back(make_literal({}, kNullType));
  const auto is_result = [&args](std::size_t i) { return i % 2 == 1 || i + 1 == args.size(); };
  std::vector<Expr> results;
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (is_result(i)) results.push_back(std::move(args[i]));
  }
  const Type type = unify(results, zone);
  for (std::size_t i = 0; i < args.size(); ++i) {
    args[i] =
        is_result(i) ? std::move(results[i / 2]) : coerce(std::move(args[i]), kBooleanType, zone);
  }
  return make_call(functions::kCase, type, std::move(args));
}

/// For a function whose result is one of its arguments.
template <const std::string_view& kName>
Expr resolve_choice(std::vector<Expr> args, const TimeZone& zone) {
  if (args.empty()) return make_literal({}, kNullType);
  const Type type = unify(args, zone);
  return make_call(kName, type, std::move(args));
}

/// A kernel that answers TRUE or FALSE even for NULL, by `test(is_null, value)`.
template <typename T, typename Test>
Vector test_rows(const Vector& arg, std::size_t rows, Test test) {
  const std::span<const T> values = arg.values<T>();
  if (arg.shape() == Vector::Shape::kConstant) {
    return Vector::constant(kBooleanType, std::int64_t{test(is_null_at(arg, 0), values[0])}, rows);
  }
  Vector result = Vector::flat(kBooleanType, rows);
  const std::span<std::int64_t> out = result.mutable_values<std::int64_t>();
  const std::span<const std::uint8_t> nulls = arg.nulls();
  for (std::size_t row = 0; row < rows; ++row) {
    out[row] = test(!nulls.empty() && nulls[row] != 0, values[row]);
  }
  return result;
}

Vector is_null_kernel(std::span<const Vector> args, std::size_t rows) {
  return with_storage(args[0].type(), [&]<typename T>() {
    return test_rows<T>(args[0], rows, [](bool null, const T& /*value*/) { return null; });
  });
}

Vector is_true_kernel(std::span<const Vector> args, std::size_t rows) {
  return test_rows<std::int64_t>(args[0], rows,
                                 [](bool null, std::int64_t value) { return !null && value != 0; });
}

/// GREATEST if `sign` is 1, and LEAST if it is -1.
template <typename T>
Vector extreme_of(std::span<const Vector> args, std::size_t rows, Type type, int sign) {
  VectorBuilder result(type);
  for (std::size_t row = 0; row < rows; ++row) {
    std::optional<T> best;
    for (const Vector& arg : args) {
      if (is_null_at(arg, row)) continue;
      const T value = Operand<T>(arg)[row];
      if (!best || (sign > 0 ? compare_values(value, *best) : compare_values(*best, value)) > 0) {
        best = value;
      }
    }
    best ? result.append(*best) : result.append_null();
  }
  return result.finish();
}

Overload extreme(int sign) {
  return {.make_kernel = [sign](const Expr& call) -> Kernel {
    return [sign, type = call.type](std::span<const Vector> args, std::size_t rows) {
      return with_storage(type,
                          [&]<typename T>() { return extreme_of<T>(args, rows, type, sign); });
    };
  }};
}

constexpr std::string_view kGreatest = "greatest";
constexpr std::string_view kLeast = "least";

Vector only_value_kernel(std::span<const Vector> args, std::size_t /*rows*/) {
  const std::span<const std::int64_t> counts = args[1].values<std::int64_t>();
  const std::span<const std::uint8_t> nulls = args[1].nulls();
  for (std::size_t row = 0; row < counts.size(); ++row) {
    if ((!nulls.empty() && nulls[row] != 0) || counts[row] <= 1) continue;
    fail(ErrorKind::kInvalidInput,
         "A subquery that is used as a value gave {} rows. Aggregate it, or add LIMIT 1.",
         counts[row]);
  }
  return args[0];
}

void add_conditions(FunctionRegistry& registry) {
  registry.add({
      .name = functions::kAnd,
      .doc = "FALSE if any condition is, else NULL if any is, else TRUE.",
      .parameters = {{"condition"}, {"condition", kRepeated}},
      .resolve = resolve_connective<functions::kAnd>,
      .syntax = "AND",
  });
  registry.add({
      .name = functions::kOr,
      .doc = "TRUE if any condition is, else NULL if any is, else FALSE.",
      .parameters = {{"condition"}, {"condition", kRepeated}},
      .resolve = resolve_connective<functions::kOr>,
      .syntax = "OR",
  });
  registry.add({
      .name = functions::kNot,
      .doc = "The opposite of a condition.",
      .parameters = {{"condition"}},
      .overloads = {per_row([](bool condition) { return !condition; })},
      .syntax = "NOT",
  });
  registry.add({
      .name = functions::kIsNull,
      .doc = "Whether x is NULL.",
      .parameters = {{"x"}},
      .overloads = {{.result = kBooleanType,
                     .make_kernel = [](const Expr&) -> Kernel { return is_null_kernel; }}},
      .syntax = "IS NULL",
  });
  registry.add({
      .name = functions::kIsTrue,
      .doc = "Whether a condition is TRUE, and so neither FALSE nor NULL.",
      .parameters = {{"condition"}},
      .overloads = {{.parameters = {kBooleanType},
                     .result = kBooleanType,
                     .make_kernel = [](const Expr&) -> Kernel { return is_true_kernel; }}},
      .syntax = "IS TRUE",
  });
}

void add_choices(FunctionRegistry& registry) {
  registry.add({
      .name = functions::kCase,
      .doc = "The result that follows the first condition that is TRUE, or else the last argument.",
      .parameters = {{"when"}, {"then"}, {"more", kRepeated}},
      .resolve = resolve_case,
      .syntax = "CASE",
  });
  registry.add({
      .name = functions::kCoalesce,
      .doc = "The first argument that is not NULL.",
      .parameters = {{"x"}, {"y", kRepeated}},
      .resolve = resolve_choice<functions::kCoalesce>,
      .sql = {"COALESCE", "NVL"},
  });
  registry.add({
      .name = functions::kOnlyValue,
      .doc = "The value of a subquery with that many rows. More than one is an error.",
      .parameters = {{"x"}, {"rows"}},
      .overloads = {{.make_kernel = [](const Expr&) -> Kernel { return only_value_kernel; }}},
      .syntax = "(SELECT ...)",
  });
  registry.add({
      .name = kGreatest,
      .doc = "The largest argument, ignoring NULLs.",
      .parameters = {{"x", kRepeated}},
      .overloads = {extreme(1)},
      .resolve = resolve_choice<kGreatest>,
      .sql = {"GREATEST"},
  });
  registry.add({
      .name = kLeast,
      .doc = "The smallest argument, ignoring NULLs.",
      .parameters = {{"x", kRepeated}},
      .overloads = {extreme(-1)},
      .resolve = resolve_choice<kLeast>,
      .sql = {"LEAST"},
  });
}

}  // namespace

void add_logic_functions(FunctionRegistry& registry) {
  add_conditions(registry);
  add_choices(registry);
}

}  // namespace ogham
