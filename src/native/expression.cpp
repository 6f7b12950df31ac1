#include "native/expression.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "expr/lambda.h"
#include "native/calls.h"
#include "native/syntax.h"
#include "native/values.h"

namespace ogham::native {
namespace {

/// A function that takes a lambda, then arrays, then perhaps the value that a fold starts from.
struct Application {
  std::string_view name;
  std::string_view function;
  bool takes_several_arrays = false;
};

constexpr auto kApplications = std::to_array<Application>({
    {"map", functions::kMap},
    {"cartesian_map", functions::kMap, true},
    {"filter", functions::kFilter},
    {"fold", functions::kFold},
    {"cartesian_fold", functions::kFold, true},
    {"any", functions::kAny},
    {"all", functions::kAll},
});

/// Binding a fold's body again for a wider accumulator must not multiply from level to level.
constexpr std::size_t kStepsMax = 1'000'000;

class Binder {
 public:
  Expr bind(const Term& term, const Scope& scope) {
    if (++steps_ > kStepsMax) fail(ErrorKind::kResourceLimit, "The expression is too large.");
    if (term.kind == Term::Kind::kLiteral) return term.literal;
    if (term.kind == Term::Kind::kName) return scope.column(term.name);
    if (term.kind == Term::Kind::kLambda) {
      fail(ErrorKind::kInvalidInput,
           "A lambda can only be the first argument of map, filter, fold, any or all.");
    }
    const auto* application = std::ranges::find(kApplications, term.name, &Application::name);
    if (application != kApplications.end()) return apply(*application, term, scope);
    std::vector<Expr> args;
    args.reserve(term.args.size());
    for (const Term& arg : term.args) args.push_back(bind(arg, scope));
    return bind_call(term.name, std::move(args), scope);
  }

 private:
  Expr apply(const Application& application, const Term& term, const Scope& scope) {
    const bool folds = application.function == functions::kFold;
    const std::size_t least = folds ? 3 : 2;
    if (term.args.size() < least || term.args[0].kind != Term::Kind::kLambda ||
        (term.args.size() > least && !application.takes_several_arrays) ||
        term.args[0].args.size() != term.args.size()) {
      fail(ErrorKind::kInvalidInput,
           "{} takes a lambda, then {}{}. The lambda has a parameter for each of those.", term.name,
           application.takes_several_arrays ? "arrays" : "an array",
           folds ? ", then a value to start from" : "");
    }
    Lambda lambda;
    for (std::size_t i = 1; i < term.args.size() - (folds ? 1 : 0); ++i) {
      lambda.arrays.push_back(as_array(bind(term.args[i], scope)));
    }
    if (folds) {
      Expr start = as_native(bind(term.args.back(), scope));
      lambda.body = bind_accumulation(
          start, [&](Type type) { return bind_body(term.args[0], scope, lambda, type); });
      lambda.start = std::move(start);
    } else {
      Expr body = bind_body(term.args[0], scope, lambda, std::nullopt);
      const bool is_condition = application.function != functions::kMap;
      lambda.body = is_condition ? as_condition(std::move(body)) : std::move(body);
    }
    return make_application(application.function, std::move(lambda));
  }

  /// Also notes in `lambda` what the body captures.
  Expr bind_body(const Term& term, const Scope& outer, Lambda& lambda,
                 std::optional<Type> accumulator) {
    std::vector<Field> inputs;
    inputs.reserve(term.args.size());
    for (const Expr& array : lambda.arrays) {
      inputs.push_back({term.args[inputs.size()].name, array.type.element()});
    }
    if (accumulator) inputs.push_back({term.args[inputs.size()].name, *accumulator});
    lambda.captured.clear();
    Scope inner = outer;
    inner.column = [&](std::string_view name) {
      const auto found = std::ranges::find(inputs, name, &Field::name);
      if (found != inputs.end()) return make_column(found - inputs.begin(), found->type);
      Expr value = outer.column(name);
      if (value.is_literal()) return value;
      inputs.push_back({std::string(name), value.type});
      lambda.captured.push_back(std::move(value));
      return make_column(inputs.size() - 1, inputs.back().type);
    };
    return as_native(bind(term.args.back(), inner));
  }

  std::size_t steps_ = 0;
};

}  // namespace

Expr bind_expression(std::string_view text, const Scope& scope) {
  return as_native(Binder().bind(parse_expression(text), scope));
}

Expr bind_expression(const JsonField& text, const Scope& scope) {
  return text.parsed([&scope](std::string_view given) { return bind_expression(given, scope); });
}

Expr bind_accumulation(Expr& start, const std::function<Expr(Type accumulator)>& bind) {
  constexpr int kRoundsMax = 3;
  for (int round = 0; round < kRoundsMax; ++round) {
    Expr step = bind(start.type);
    const Type type = widen(start.type, step.type);
    if (type == start.type && type != kNullType) return as_type(std::move(step), type);
    start = as_type(std::move(start), type == kNullType ? kLongType : type);
  }
  fail(ErrorKind::kInvalidInput, "The step of a fold must give the type of its accumulator.");
}

}  // namespace ogham::native
