#include "expr/function.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "expr/functions/families.h"

namespace ogham {

std::string_view ScalarFunction::label() const {
  if (!sql.empty()) return sql.front();
  return syntax.empty() ? name : syntax;
}

std::string ScalarFunction::usage() const {
  std::string text = std::string(label()) + '(';
  std::string closing = ")";
  for (const Parameter& parameter : parameters) {
    if (parameter.fallback || parameter.kind == Parameter::Kind::kRepeated) {
      text += '[';
      closing.insert(0, "]");
    }
    if (&parameter != &parameters.front()) text += ", ";
    text += parameter.name;
    if (parameter.kind == Parameter::Kind::kRepeated) text += "...";
  }
  return text + closing;
}

const FunctionRegistry& FunctionRegistry::instance() {
  static const FunctionRegistry kRegistry = [] {
    FunctionRegistry registry;
    add_logic_functions(registry);
    add_comparison_functions(registry);
    add_cast_functions(registry);
    add_arithmetic_functions(registry);
    add_math_functions(registry);
    add_native_math_functions(registry);
    add_lambda_functions(registry);
    add_sort_key_functions(registry);
    add_string_functions(registry);
    add_pattern_functions(registry);
    add_format_functions(registry);
    add_lookup_functions(registry);
    add_sketch_functions(registry);
    add_encoding_functions(registry);
    add_address_functions(registry);
    add_time_functions(registry);
    add_array_functions(registry);
    add_multi_value_functions(registry);
    add_json_functions(registry);
    return registry;
  }();
  return kRegistry;
}

void FunctionRegistry::add(ScalarFunction function) {
  ensure(by_name_.emplace(function.name, functions_.size()).second, "a function is added twice");
  for (const std::string_view name : function.sql) by_sql_name_.emplace(name, functions_.size());
  functions_.push_back(std::move(function));
}

const ScalarFunction& FunctionRegistry::get(std::string_view name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    fail(ErrorKind::kUnsupported, "This version of Ogham has no function named {}.", name);
  }
  return functions_[found->second];
}

const ScalarFunction* FunctionRegistry::find_sql(std::string_view name) const {
  const auto found = by_sql_name_.find(name);
  return found == by_sql_name_.end() ? nullptr : &functions_[found->second];
}

Kernel make_kernel(const Expr& call) {
  for (const Overload& overload : FunctionRegistry::instance().get(call.function).overloads) {
    const auto mismatch = std::ranges::mismatch(
        overload.parameters, call.args,
        [](Type parameter, const Expr& arg) { return parameter.storage() == arg.type.storage(); });
    if (mismatch.in1 == overload.parameters.end()) return overload.make_kernel(call);
  }
  fail_internal("no kernel takes the arguments of " + call.function);
}

std::optional<Granularity> constant_within(const Expr& call) {
  if (call.kind != Expr::Kind::kCall) return std::nullopt;
  const ScalarFunction& function = FunctionRegistry::instance().get(call.function);
  return function.constant_within == nullptr ? std::nullopt : function.constant_within(call);
}

}  // namespace ogham
