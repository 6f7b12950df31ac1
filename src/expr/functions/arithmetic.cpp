#include <cmath>
#include <limits>

#include "base/error.h"
#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"

namespace ogham {
namespace {

using Long = std::int64_t;
using Bits = std::uint64_t;

enum class Operator : char { kAdd = '+', kSubtract = '-', kMultiply = '*', kDivide = '/' };

[[noreturn]] void fail_overflow(Long a, Operator op, Long b) {
  fail(ErrorKind::kInvalidInput,
       "Integer overflow: {} {} {} does not fit a BIGINT. Cast one side to DOUBLE.", a,
       static_cast<char>(op), b);
}

void check_divisor(Long divisor) {
  if (divisor != 0) return;
  fail(ErrorKind::kInvalidInput,
       "Division by zero. Use SAFE_DIVIDE or NULLIF(divisor, 0) to get NULL instead.");
}

Long divide(Long a, Long b) {
  check_divisor(b);
  if (b == -1 && a == std::numeric_limits<Long>::min()) fail_overflow(a, Operator::kDivide, b);
  return a / b;
}

Long negate(Long x) {
  if (x == std::numeric_limits<Long>::min()) fail_overflow(0, Operator::kSubtract, x);
  return -x;
}

// Computes every row with wrap-around, and says whether any of them may have overflowed.
OGHAM_VECTORISED bool compute_longs(Operator op, Operand<Long> a, Operand<Long> b,
                                    std::span<Long> out) {
  Bits doubt = 0;
  if (op == Operator::kAdd) {
    combine_rows(a, b, out, [&doubt](Bits x, Bits y) {
      doubt |= (x ^ (x + y)) & (y ^ (x + y));
      return x + y;
    });
    return (doubt >> 63) != 0;
  }
  if (op == Operator::kSubtract) {
    combine_rows(a, b, out, [&doubt](Bits x, Bits y) {
      doubt |= (x ^ y) & (x ^ (x - y));
      return x - y;
    });
    return (doubt >> 63) != 0;
  }
  // Factors that both fit 32 bits cannot overflow.
  constexpr Bits kBias = Bits{1} << 31;
  combine_rows(a, b, out, [&doubt](Bits x, Bits y) {
    doubt |= (x + kBias) | (y + kBias);
    return x * y;
  });
  return (doubt >> 32) != 0;
}

OGHAM_VECTORISED void compute_doubles(Operator op, Operand<double> a, Operand<double> b,
                                      std::span<double> out) {
  switch (op) {
    case Operator::kAdd:
      combine_rows(a, b, out, std::plus());
      break;
    case Operator::kSubtract:
      combine_rows(a, b, out, std::minus());
      break;
    case Operator::kMultiply:
      combine_rows(a, b, out, std::multiplies());
      break;
    case Operator::kDivide:
      combine_rows(a, b, out, std::divides());
      break;
  }
}

bool overflows(Long a, Operator op, Long b) {
  Long result = 0;
  if (op == Operator::kAdd) return __builtin_add_overflow(a, b, &result);
  if (op == Operator::kSubtract) return __builtin_sub_overflow(a, b, &result);
  return __builtin_mul_overflow(a, b, &result);
}

Overload binary(Type type, Fill fill) {
  return {.parameters = {type, type},
          .result = type,
          .make_kernel = [type, fill = std::move(fill)](const Expr&) {
            return strict_kernel(type, 2, fill);
          }};
}

Overload on_longs(Operator op) {
  return binary(kLongType, [op](std::span<const Vector> args, Vector& result) {
    const Operand<Long> a(args[0]);
    const Operand<Long> b(args[1]);
    if (!compute_longs(op, a, b, result.mutable_values<Long>())) return;
    for (std::size_t row = 0; row < result.size(); ++row) {
      if (overflows(a[row], op, b[row]) && !is_null_at(result, row))
        fail_overflow(a[row], op, b[row]);
    }
  });
}

Overload on_doubles(Operator op) {
  return binary(kDoubleType, [op](std::span<const Vector> args, Vector& result) {
    compute_doubles(op, Operand<double>(args[0]), Operand<double>(args[1]),
                    result.mutable_values<double>());
  });
}

void add_operators(FunctionRegistry& registry) {
  registry.add({
      .name = "add",
      .doc = "x plus y.",
      .parameters = {{"x"}, {"y"}},
      .overloads = {on_longs(Operator::kAdd), on_doubles(Operator::kAdd)},
      .syntax = "+",
  });
  registry.add({
      .name = "subtract",
      .doc = "x minus y.",
      .parameters = {{"x"}, {"y"}},
      .overloads = {on_longs(Operator::kSubtract), on_doubles(Operator::kSubtract)},
      .syntax = "-",
  });
  registry.add({
      .name = "multiply",
      .doc = "x times y.",
      .parameters = {{"x"}, {"y"}},
      .overloads = {on_longs(Operator::kMultiply), on_doubles(Operator::kMultiply)},
      .syntax = "*",
  });
  registry.add({
      .name = "divide",
      .doc = "x divided by y. Integers divide to an integer, rounded towards zero.",
      .parameters = {{"x"}, {"y"}},
      .overloads = {per_row([](Long x, Long y) { return divide(x, y); }),
                    on_doubles(Operator::kDivide)},
      .syntax = "/",
  });
  registry.add({
      .name = "negate",
      .doc = "Minus x.",
      .parameters = {{"x"}},
      .overloads = {per_row([](Long x) { return negate(x); }),
                    per_row([](double x) { return -x; })},
      .syntax = "-",
  });
}

}  // namespace

void add_arithmetic_functions(FunctionRegistry& registry) {
  add_operators(registry);
  registry.add({
      .name = "abs",
      .doc = "x without its sign.",
      .parameters = {{"x"}},
      .overloads = {per_row([](Long x) { return x < 0 ? negate(x) : x; }),
                    per_row([](double x) { return std::abs(x); })},
      .sql = {"ABS"},
  });
  registry.add({
      .name = "mod",
      .doc = "The remainder of x divided by y, which has the sign of x.",
      .parameters = {{"x"}, {"y"}},
      .overloads = {per_row([](Long x, Long y) {
                      check_divisor(y);
                      return y == -1 ? 0 : x % y;
                    }),
                    per_row([](double x, double y) { return std::fmod(x, y); })},
      .sql = {"MOD"},
  });
  registry.add({
      .name = "div",
      .doc = "x divided by y, as an integer rounded towards zero.",
      .parameters = {{"x"}, {"y"}},
      .overloads = {per_row(divide), per_row([](double x, double y) {
                      if (y == 0) check_divisor(0);
                      return truncate_to_long(x / y);
                    })},
      .sql = {"DIV"},
  });
  registry.add({
      .name = "safe_divide",
      .doc = "x / y, or NULL if y is 0; but 0.0 / 0.0 is 0.0, as in Druid.",
      .parameters = {{"x"}, {"y"}},
      .overloads = {per_row([](Long x, Long y) {
                      return y == 0 ? std::nullopt : std::optional(divide(x, y));
                    }),
                    per_row([](double x, double y) -> std::optional<double> {
                      if (y != 0) return x / y;
                      return x == 0 ? std::optional(0.0) : std::nullopt;
                    })},
      .sql = {"SAFE_DIVIDE"},
  });
}

}  // namespace ogham
