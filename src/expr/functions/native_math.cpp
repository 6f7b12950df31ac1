#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>

#include "base/error.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"

// What the native expression language has of java.lang.Math and SQL lacks.

namespace ogham {
namespace {

using Long = std::int64_t;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Long whole_power(Long base, Long exponent) {
  if (exponent < 0) {
    fail(ErrorKind::kInvalidInput, "{} ^ {} is no integer. Make one side a double.", base,
         exponent);
  }
  Long result = 1;
  Long square = base;
  for (Long rest = exponent; rest > 0; rest /= 2) {
    if ((rest % 2 == 1 && __builtin_mul_overflow(result, square, &result)) ||
        (rest > 1 && __builtin_mul_overflow(square, square, &square))) {
      fail(ErrorKind::kInvalidInput,
           "Integer overflow: {} ^ {} does not fit a LONG. Make one side a double.", base,
           exponent);
    }
  }
  return result;
}

double unit_in_last_place(double x) {
  const double size = std::abs(x);
  if (!std::isfinite(x)) return size;
  const double next = std::nextafter(size, kInfinity);
  return std::isinf(next) ? size - std::nextafter(size, 0.0) : next - size;
}

Long exponent_of(double x) {
  using Limits = std::numeric_limits<double>;
  if (!std::isfinite(x)) return Limits::max_exponent;
  return std::isnormal(x) ? std::ilogb(x) : Limits::min_exponent - 2;
}

template <typename Signature>
struct Entry {
  std::string_view name;
  Signature* compute;
  std::string_view doc;
};

template <typename Signature>
void add_all(FunctionRegistry& registry, const std::vector<Parameter>& parameters,
             std::initializer_list<Entry<Signature>> entries) {
  for (const auto& [name, compute, doc] : entries) {
    registry.add(
        {.name = name, .doc = doc, .parameters = parameters, .overloads = {per_row(compute)}});
  }
}

void add_with_integers(FunctionRegistry& registry, std::string_view name, Long (*whole)(Long, Long),
                       double (*real)(double, double), std::string_view doc) {
  registry.add({.name = name,
                .doc = doc,
                .parameters = {{"x"}, {"y"}},
                .overloads = {per_row(whole), per_row(real)}});
}

}  // namespace

void add_native_math_functions(FunctionRegistry& registry) {
  add_all<double(double)>(
      registry, {{"x"}},
      {
          {"cbrt", std::cbrt, "The cube root of x."},
          {"cosh", std::cosh, "The hyperbolic cosine of x."},
          {"sinh", std::sinh, "The hyperbolic sine of x."},
          {"tanh", std::tanh, "The hyperbolic tangent of x."},
          {"expm1", std::expm1, "e to the power x, less 1."},
          {"log1p", std::log1p, "The natural logarithm of x + 1."},
          {"rint", std::rint, "The whole number nearest to x. Halves go to the even one."},
          {"ulp", unit_in_last_place, "The distance from x to the next larger double."},
          {"nextup", [](double x) { return std::nextafter(x, kInfinity); }, "The double after x."},
          {"signum", [](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); },
           "-1, 0 or 1, by the sign of x."},
      });
  add_all<double(double, double)>(
      registry, {{"x"}, {"y"}},
      {
          {"copysign", std::copysign, "x with the sign of y."},
          {"hypot", std::hypot, "The distance from the origin to (x, y)."},
          {"nextafter", std::nextafter, "The double next to x, towards y."},
          {"remainder", std::remainder, "x less the multiple of y that is nearest to it."},
      });
  add_all<double(double, Long)>(registry, {{"x"}, {"y"}},
                                {{"scalb", std::scalbln, "x times 2 to the power y."}});
  add_all<Long(double)>(registry, {{"x"}},
                        {{"exponent", exponent_of, "The power of 2 in the IEEE 754 form of x."}});
  add_with_integers(registry, "raise", whole_power, std::pow,
                    "x to the power y, which for integers is an integer.");
  add_with_integers(
      registry, "larger", [](Long x, Long y) { return std::max(x, y); },
      [](double x, double y) { return std::isnan(y) ? y : std::max(x, y); },
      "The larger of x and y; NULL if either is.");
  add_with_integers(
      registry, "smaller", [](Long x, Long y) { return std::min(x, y); },
      [](double x, double y) { return std::isnan(y) ? y : std::min(x, y); },
      "The smaller of x and y; NULL if either is.");
}

}  // namespace ogham
