#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "expr/comparison.h"
#include "expr/conversion.h"
#include "expr/function.h"
#include "formats/json_field.h"

// The native language's types and conversions. It has no booleans and no times, only integers that
// stand for them. Expressions keep those two types for as long as they can all the same, since the
// optimiser and the scan know conditions and time buckets by them.

namespace ogham::native {

/// resolve_call, for a fixed number of arguments.
template <typename... Exprs>
Expr call(std::string_view function, Exprs... args) {
  return resolve_call(function, arguments(std::move(args)...));
}

/// Reads LONG, ARRAY<STRING>, COMPLEX<json> and so on, in any case. Throws kInvalidInput.
Type parse_type(std::string_view name);

Expr make_null();
/// A LONG or a DOUBLE, as `text` spells it; NULL if it is no number.
Expr number_literal(std::string_view text);
/// `items` are literals.
Expr array_literal(std::vector<Expr> items, Type element);
/// A constant of a query, as the plainest type that holds it.
Expr json_literal(const JsonField& value);

/// A LONG for a boolean or a time, and anything else as it is.
Expr as_native(Expr expr);
/// Druid's cast, to which a time is its milliseconds, and an array as text is a multi-value string.
Expr as_type(Expr expr, Type type);
Expr as_text(Expr expr);
/// A LONG if it is an integer, and otherwise a DOUBLE.
Expr as_number(Expr expr);
/// A TIMESTAMP from milliseconds.
Expr as_time(Expr expr);
/// TRUE for a positive number and for the text 'true'; NULL for NULL.
Expr as_condition(Expr expr);
/// A multi-value string as its values, and any other scalar as an array of one.
Expr as_array(Expr expr);

/// make_comparison, for arrays and JSON too.
Expr compare(Comparison comparison, Expr left, Expr right);
Expr negation(Expr condition);
/// Conditions on `value` that, if it is a multi-value string, one and the same value must meet.
Expr conjunction_on(const Expr& value, std::vector<Expr> conditions);
/// FALSE for no conditions.
Expr disjunction(std::vector<Expr> conditions);

/// Counts the terms of `copies` of `expr` against `budget`. A short query can name one part twice
/// at each level, so whatever copies an expression calls this first. Throws kResourceLimit.
void spend_terms(const Expr& expr, std::size_t copies, std::size_t& budget);
/// The same, against a budget of its own.
void check_copies(const Expr& expr, std::size_t copies);
constexpr std::size_t kTermsMax = 200'000;

/// Throws kUnsupported if `spec` has the type javascript. `instead` says what to use.
void refuse_javascript(const JsonField& spec, std::string_view instead);

}  // namespace ogham::native
