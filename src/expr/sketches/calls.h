#pragma once

#include <array>
#include <functional>
#include <limits>
#include <utility>

#include "base/error.h"
#include "expr/conversion.h"
#include "expr/function.h"
#include "expr/sketches/defaults.h"
#include "expr/sketches/sketch.h"

// What the scalar functions of sketches share. As in Druid, a NULL sketch is an empty one.

namespace ogham::sketch_calls {

using Kind = Parameter::Kind;
using Text = std::string_view;

constexpr Text kDecode = "complex_decode_base64";
constexpr Type kDoublesType = kDoubleType.array();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// One row's arguments: the sketches, and the numbers among the rest.
struct Row {
  std::vector<Text> sketches;
  std::vector<double> numbers;  // NaN for NULL.

  Text sketch() const { return sketches.front(); }
};

using RowFunction = std::function<Value(const Row& row)>;

/// `prepare` checks the call's settings.
std::vector<Overload> prepared_rows(std::function<RowFunction(const Expr& call)> prepare);
std::vector<Overload> by_row(RowFunction compute);

/// Text stands for the sketch that it holds in Base64.
Expr as_sketch(Expr given, Type family);
Expr checked_call(Text name, Type result, std::vector<Expr> args);
Value pack_doubles(const std::vector<double>& numbers);
int deviations_of(const Expr& call);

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
        kFamily == kThetaSketchType
            ? arguments(make_long(sketch_defaults::kThetaSize))
            : arguments(make_long(sketch_defaults::kHllLgK), make_text(sketch_defaults::kHllType));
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

void add_hll_functions(FunctionRegistry& registry);
void add_theta_functions(FunctionRegistry& registry);
void add_quantiles_functions(FunctionRegistry& registry);

}  // namespace ogham::sketch_calls
