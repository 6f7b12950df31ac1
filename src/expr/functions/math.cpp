#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/error.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"

namespace ogham {
namespace {

using Long = std::int64_t;

enum class Rounding : std::uint8_t { kHalfUp, kDown };

// Rounds the decimal number that `x` prints as, so 2.675 goes to 2.68 although the double is less.
double round_double(double x, Long digits, Rounding rounding) {
  const double power = std::pow(10.0, std::abs(static_cast<double>(digits)));
  const auto unscale = [&](double units) { return digits < 0 ? units * power : units / power; };
  const double size = std::abs(x);
  const double scaled = digits < 0 ? size / power : size * power;
  if (!(scaled < 0x1p52)) return x;
  double units = std::floor(scaled);
  if (size >= unscale(units + (rounding == Rounding::kHalfUp ? 0.5 : 1.0))) {
    units += 1;
  } else if (size < unscale(units) && rounding == Rounding::kDown) {
    units -= 1;
  }
  return units == 0 ? 0.0 : std::copysign(unscale(units), x);
}

Long round_long(Long x, Long digits, Rounding rounding) {
  if (digits >= 0) return x;
  __int128_t unit = 1;
  for (Long i = 0; i > std::max<Long>(digits, -20); --i) unit *= 10;
  const __int128_t half = rounding == Rounding::kHalfUp ? unit / 2 : 0;
  const __int128_t rounded = (x + (x < 0 ? -half : half)) / unit * unit;
  if (rounded != static_cast<Long>(rounded)) {
    fail(ErrorKind::kInvalidInput,
         "Integer overflow: ROUND({}, {}) does not fit a BIGINT. Cast it to DOUBLE.", x, digits);
  }
  return static_cast<Long>(rounded);
}

std::vector<Overload> rounding_overloads(Rounding rounding) {
  return {per_row([rounding](Long x, Long digits) { return round_long(x, digits, rounding); }),
          per_row([rounding](double x, Long digits) { return round_double(x, digits, rounding); })};
}

// The oldest processors have no instruction for these, so row by row each would be a call.
OGHAM_VECTORISED void floor_all(const double* values, std::span<double> out) {
  for (std::size_t row = 0; row < out.size(); ++row) out[row] = std::floor(values[row]);
}

OGHAM_VECTORISED void ceil_all(const double* values, std::span<double> out) {
  for (std::size_t row = 0; row < out.size(); ++row) out[row] = std::ceil(values[row]);
}

Overload on_whole_batches(void (*compute)(const double*, std::span<double>)) {
  const Fill fill = [compute](std::span<const Vector> args, Vector& result) {
    compute(args[0].values<double>().data(), result.mutable_values<double>());
  };
  return {.parameters = {kDoubleType}, .result = kDoubleType, .make_kernel = [fill](const Expr&) {
            return strict_kernel(kDoubleType, 1, fill);
          }};
}

void add_rounding(FunctionRegistry& registry) {
  const Parameter digits = {.name = "digits", .type = kLongType, .fallback = Long{0}};
  const Overload whole = per_row([](Long x) { return x; });
  registry.add({
      .name = "floor",
      .doc = "The largest whole number that is not above x.",
      .parameters = {{"x"}},
      .overloads = {whole, on_whole_batches(floor_all)},
      .sql = {"FLOOR"},
  });
  registry.add({
      .name = "ceil",
      .doc = "The smallest whole number that is not below x.",
      .parameters = {{"x"}},
      .overloads = {whole, on_whole_batches(ceil_all)},
      .sql = {"CEIL", "CEILING"},
  });
  registry.add({
      .name = "round",
      .doc = "x to a number of decimal places, which may be negative. Halves go away from zero.",
      .parameters = {{"x"}, digits},
      .overloads = rounding_overloads(Rounding::kHalfUp),
      .sql = {"ROUND"},
  });
  registry.add({
      .name = "truncate",
      .doc = "x cut to a number of decimal places, which may be negative.",
      .parameters = {{"x"}, digits},
      .overloads = rounding_overloads(Rounding::kDown),
      .sql = {"TRUNCATE", "TRUNC"},
  });
}

/// A function whose entry differs from its neighbours' only in these.
template <typename Signature>
struct Simple {
  std::string_view name;
  std::string_view sql;
  std::string_view doc;
  Signature* compute;
};

template <typename Signature>
void add_simple(FunctionRegistry& registry, const std::vector<Parameter>& parameters,
                std::initializer_list<Simple<Signature>> entries) {
  for (const Simple<Signature>& entry : entries) {
    registry.add({.name = entry.name,
                  .doc = entry.doc,
                  .parameters = parameters,
                  .overloads = {per_row(entry.compute)},
                  .sql = {entry.sql}});
  }
}

void add_real_functions(FunctionRegistry& registry) {
  using std::numbers::pi;
  add_simple<double()>(registry, {}, {{"pi", "PI", "The constant π.", [] { return pi; }}});
  add_simple<double(double)>(
      registry, {{"x"}},
      {
          {"exp", "EXP", "e to the power x.", std::exp},
          {"ln", "LN", "The natural logarithm of x.", std::log},
          {"log10", "LOG10", "The logarithm of x to base 10.", std::log10},
          {"sqrt", "SQRT", "The square root of x.", std::sqrt},
          {"sin", "SIN", "The sine of x radians.", std::sin},
          {"cos", "COS", "The cosine of x radians.", std::cos},
          {"tan", "TAN", "The tangent of x radians.", std::tan},
          {"cot", "COT", "The cotangent of x radians.",
           [](double x) { return std::cos(x) / std::sin(x); }},
          {"asin", "ASIN", "The angle whose sine is x.", std::asin},
          {"acos", "ACOS", "The angle whose cosine is x.", std::acos},
          {"atan", "ATAN", "The angle whose tangent is x.", std::atan},
          {"degrees", "DEGREES", "x radians in degrees.", [](double x) { return x * (180 / pi); }},
          {"radians", "RADIANS", "x degrees in radians.", [](double x) { return x * (pi / 180); }},
      });
  add_simple<double(double, double)>(registry, {{"x"}, {"y"}},
                                     {{"power", "POWER", "x to the power y.", std::pow}});
  add_simple<double(double, double)>(
      registry, {{"y"}, {"x"}}, {{"atan2", "ATAN2", "The angle of the point (x, y).", std::atan2}});
}

void add_bitwise_functions(FunctionRegistry& registry) {
  add_simple<Long(Long, Long)>(
      registry, {{"x"}, {"y"}},
      {
          {"bitwise_and", "BITWISE_AND", "The bits set in both x and y.",
           [](Long x, Long y) { return x & y; }},
          {"bitwise_or", "BITWISE_OR", "The bits set in x or y.",
           [](Long x, Long y) { return x | y; }},
          {"bitwise_xor", "BITWISE_XOR", "The bits set in just one of x and y.",
           [](Long x, Long y) { return x ^ y; }},
          {"bitwise_shift_left", "BITWISE_SHIFT_LEFT", "x moved left by y bits, modulo 64.",
           [](Long x, Long y) { return x << (y & 63); }},
          {"bitwise_shift_right", "BITWISE_SHIFT_RIGHT",
           "x moved right by y bits, modulo 64, keeping its sign.",
           [](Long x, Long y) { return x >> (y & 63); }},
      });
  add_simple<Long(Long)>(registry, {{"x"}},
                         {{"bitwise_complement", "BITWISE_COMPLEMENT", "x with every bit flipped.",
                           [](Long x) { return ~x; }}});
  add_simple<Long(double)>(
      registry, {{"x"}},
      {{"double_to_bits", "BITWISE_CONVERT_DOUBLE_TO_LONG_BITS", "The IEEE 754 bits of x.",
        [](double x) { return std::bit_cast<Long>(x); }}});
  add_simple<double(Long)>(
      registry, {{"x"}},
      {{"bits_to_double", "BITWISE_CONVERT_LONG_BITS_TO_DOUBLE",
        "The double whose IEEE 754 bits are x.", [](Long x) { return std::bit_cast<double>(x); }}});
}

}  // namespace

void add_math_functions(FunctionRegistry& registry) {
  add_rounding(registry);
  add_real_functions(registry);
  add_bitwise_functions(registry);
}

}  // namespace ogham
