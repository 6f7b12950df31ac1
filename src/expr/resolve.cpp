#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "expr/conversion.h"
#include "expr/function.h"

namespace ogham {
namespace {

using Kind = Parameter::Kind;

bool is_setting(const Parameter& parameter) {
  return parameter.kind == Kind::kSetting || parameter.kind == Kind::kZone;
}

void check_argument_count(const ScalarFunction& function, std::size_t given) {
  const std::vector<Parameter>& parameters = function.parameters;
  const auto least = static_cast<std::size_t>(std::ranges::count_if(
      parameters, [](const Parameter& p) { return !p.fallback && p.kind != Kind::kRepeated; }));
  const bool open = !parameters.empty() && parameters.back().kind == Kind::kRepeated;
  if (given >= least && (open || given <= parameters.size())) return;

  std::string wanted = fmt::format("{}{}", open ? "at least " : "", least);
  if (!open && parameters.size() > least) wanted += fmt::format(" to {}", parameters.size());
  fail(ErrorKind::kInvalidInput, "{} takes {} argument{} but was given {}. Write {}.",
       function.label(), wanted, wanted == "1" || wanted == "at least 1" ? "" : "s", given,
       function.usage());
}

// Fills in what the call left out, and makes each setting a literal of its type.
void complete_arguments(const ScalarFunction& function, std::vector<Expr>& args,
                        const TimeZone& zone) {
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const Parameter& parameter = function.parameters[i];
    if (i == args.size() && parameter.fallback) {
      args.push_back(make_literal(*parameter.fallback, parameter.type));
    }
    if (!is_setting(parameter)) continue;
    args[i] = coerce(std::move(args[i]), parameter.type, zone);
    if (!args[i].is_literal() || (is_null(args[i].value) && !parameter.fallback)) {
      fail(ErrorKind::kInvalidInput, "The {} of {} must be a constant{}.", parameter.name,
           function.label(), args[i].is_literal() ? " other than NULL" : "");
    }
    if (parameter.kind == Kind::kZone && is_null(args[i].value)) args[i].value = zone.name();
  }
}

std::optional<int> cost_of(const Overload& overload, std::span<const Expr> args) {
  int total = 0;
  for (std::size_t i = 0; i < overload.parameters.size(); ++i) {
    const std::optional<int> cost = coercion_cost(args[i], overload.parameters[i]);
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

[[noreturn]] void refuse_types(const ScalarFunction& function, std::span<const Expr> args) {
  std::string given;
  for (std::size_t i = 0; i < function.overloads.front().parameters.size(); ++i) {
    given += (i == 0 ? "" : ", ") + args[i].type.sql_name();
  }
  std::string wanted;
  for (const Overload& overload : function.overloads) {
    wanted += wanted.empty() ? "(" : " or (";
    for (const Type type : overload.parameters) {
      wanted += (wanted.ends_with('(') ? "" : ", ") + type.sql_name();
    }
    wanted += ')';
  }
  fail(ErrorKind::kInvalidInput, "{} takes {} but was given ({}). Convert with CAST.",
       function.label(), wanted, given);
}

const Overload& choose_overload(const ScalarFunction& function, std::span<const Expr> args) {
  const Overload* best = nullptr;
  int best_cost = std::numeric_limits<int>::max();
  for (const Overload& overload : function.overloads) {
    if (const std::optional<int> cost = cost_of(overload, args); cost && *cost < best_cost) {
      best = &overload;
      best_cost = *cost;
    }
  }
  if (best == nullptr) refuse_types(function, args);
  return *best;
}

}  // namespace

Expr resolve_call(std::string_view name, std::vector<Expr> args, const TimeZone& zone) {
  const ScalarFunction& function = FunctionRegistry::instance().get(name);
  check_argument_count(function, args.size());
  complete_arguments(function, args, zone);
  if (function.resolve != nullptr) return fold(function.resolve(std::move(args), zone));

  const Overload& overload = choose_overload(function, args);
  for (std::size_t i = 0; i < overload.parameters.size(); ++i) {
    args[i] = coerce(std::move(args[i]), overload.parameters[i], zone);
  }
  Expr call = make_call(name, overload.result, std::move(args));
  // A bad pattern or period is the query's fault even if no row ever reaches it.
  overload.make_kernel(call);
  return fold(std::move(call));
}

}  // namespace ogham
