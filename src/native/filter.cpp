#include "native/filter.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "expr/conversion.h"
#include "native/dimension.h"
#include "native/expression.h"
#include "native/extraction.h"
#include "native/ordering.h"
#include "native/times.h"
#include "native/values.h"

namespace ogham::native {
namespace {

using enum Comparison;

/// What a filter tests. The older filters call it a dimension, and the newer a column.
Expr subject_of(const JsonField& filter, const Scope& scope) {
  const JsonField name = filter["column"].is_null() ? filter["dimension"] : filter["column"];
  Expr value = as_native(bind_extraction(filter["extractionFn"], scope.column(name.text()), scope));
  return value.type == kNullType ? as_text(std::move(value)) : std::move(value);
}

/// The same for a filter that knows only text and numbers.
Expr scalar_subject_of(const JsonField& filter, const Scope& scope) {
  Expr value = subject_of(filter, scope);
  return value.type.is_scalar() ? std::move(value) : as_text(std::move(value));
}

Expr text_subject_of(const JsonField& filter, const Scope& scope) {
  return as_text(scalar_subject_of(filter, scope));
}

Expr is_missing(Expr value) {
  return call(functions::kIsNull, std::move(value));
}

/// For a constant that no value can match: FALSE, but unknown for NULL as any comparison is.
Expr never(Expr value) {
  return call(functions::kAnd, is_missing(std::move(value)), make_literal({}, kBooleanType));
}

/// A constant as it is compared with `value`; NULL if it cannot be.
Expr constant_for(const Expr& value, Expr constant) {
  if (!value.type.is_numeric() || constant.type != kStringType || is_null(constant.value)) {
    return constant;
  }
  return number_literal(std::get<std::string>(constant.value));
}

Expr typed_constant(const JsonField& constant, const JsonField& type) {
  Expr literal = json_literal(constant);
  return type.is_null() ? std::move(literal) : as_type(std::move(literal), type.parsed(parse_type));
}

/// Whether `value` is among the constants, of which a NULL matches NULL.
Expr is_among(Expr value, std::vector<Expr> constants) {
  std::vector<Expr> choices;
  if (std::erase_if(constants, [](const Expr& each) { return is_null(each.value); }) > 0) {
    choices.push_back(is_missing(value));
  }
  for (Expr& constant : constants) constant = constant_for(value, std::move(constant));
  std::erase_if(constants, [](const Expr& each) { return is_null(each.value); });
  const auto is_scalar = [](const Expr& each) { return each.type.is_scalar(); };
  if (!constants.empty() && is_scalar(value) && std::ranges::all_of(constants, is_scalar)) {
    choices.push_back(make_membership(std::move(value), std::move(constants)));
    return disjunction(std::move(choices));
  }
  check_copies(value, constants.size());
  for (Expr& constant : constants) choices.push_back(compare(kEqual, value, std::move(constant)));
  return choices.empty() ? never(std::move(value)) : disjunction(std::move(choices));
}

Expr is_among_texts(Expr value, const std::vector<JsonField>& texts) {
  std::vector<Expr> constants;
  constants.reserve(texts.size());
  for (const JsonField& text : texts) {
    constants.push_back(text.is_null() ? make_null() : make_text(text.scalar_text()));
  }
  return is_among(std::move(value), std::move(constants));
}

std::vector<JsonField> items_of_in(const JsonField& values) {
  std::vector<JsonField> items = values.items();
  if (items.size() <= limits().in_list_items) return items;
  fail(ErrorKind::kResourceLimit, "A filter has more than {} values (limits.in_list_items).",
       limits().in_list_items);
}

Expr in(const JsonField& filter, const Scope& scope) {
  return is_among_texts(scalar_subject_of(filter, scope), items_of_in(filter["values"].required()));
}

Expr equals(const JsonField& filter, const Scope& scope) {
  Expr constant = typed_constant(filter["matchValue"].required(), filter["matchValueType"]);
  if (is_null(constant.value)) filter["matchValue"].reject("of the type matchValueType");
  return is_among(subject_of(filter, scope), arguments(std::move(constant)));
}

Expr typed_in(const JsonField& filter, const Scope& scope) {
  const JsonField values =
      filter["sortedValues"].is_null() ? filter["values"].required() : filter["sortedValues"];
  std::vector<Expr> constants;
  for (const JsonField& value : items_of_in(values)) {
    constants.push_back(typed_constant(value, filter["matchValueType"]));
    if (!value.is_null() && is_null(constants.back().value)) constants.pop_back();
  }
  return is_among(subject_of(filter, scope), std::move(constants));
}

Expr null(const JsonField& filter, const Scope& scope) {
  return is_missing(subject_of(filter, scope));
}

struct Limit {
  Comparison comparison;
  Expr constant;
};

/// The lower and upper limits that a filter has. `openness` ends the names of their flags.
template <typename Read>
std::vector<Limit> limits_of(const JsonField& filter, const std::string& openness,
                             const Read& read) {
  std::vector<Limit> limits;
  if (!filter["lower"].is_null()) {
    limits.push_back({filter["lower" + openness].flag_or(false) ? kGreater : kGreaterOrEqual,
                      read(filter["lower"])});
  }
  if (!filter["upper"].is_null()) {
    limits.push_back(
        {filter["upper" + openness].flag_or(false) ? kLess : kLessOrEqual, read(filter["upper"])});
  }
  if (limits.empty()) filter.invalid("needs a lower or an upper bound");
  return limits;
}

Expr is_between(const Expr& value, std::vector<Limit> limits) {
  std::vector<Expr> conditions;
  for (Limit& limit : limits) {
    Expr constant = constant_for(value, std::move(limit.constant));
    if (!is_null(constant.value)) {
      conditions.push_back(compare(limit.comparison, value, std::move(constant)));
    } else if (limit.comparison == kLess || limit.comparison == kLessOrEqual) {
      conditions.push_back(never(value));
    } else {
      // Text that is no number comes before every number.
      conditions.push_back(negation(never(value)));
    }
  }
  return conjunction_on(value, std::move(conditions));
}

Expr bound(const JsonField& filter, const Scope& scope) {
  const bool is_legacy = filter["alphaNumeric"].flag_or(false);
  const Ordering ordering = read_ordering(
      filter["ordering"], is_legacy ? Ordering::kAlphanumeric : Ordering::kLexicographic);
  const Expr key = sort_key(scalar_subject_of(filter, scope), ordering);
  Expr test = is_between(key, limits_of(filter, "Strict", [&](const JsonField& limit) {
                           Expr text = make_text(limit.scalar_text());
                           return key.type == kStringType ? sort_key(text, ordering) : text;
                         }));
  if (key.type != kStringType || !filter["lower"].is_null()) return test;
  return call(functions::kOr, std::move(test), is_missing(key));
}

Expr range(const JsonField& filter, const Scope& scope) {
  return is_between(subject_of(filter, scope),
                    limits_of(filter, "Open", [&](const JsonField& limit) {
                      Expr constant = typed_constant(limit, filter["matchValueType"]);
                      if (is_null(constant.value)) limit.reject("of the type matchValueType");
                      return constant;
                    }));
}

Expr like(const JsonField& filter, const Scope& scope) {
  return call(functions::kLike, text_subject_of(filter, scope), make_text(filter["pattern"].text()),
              make_text(filter["escape"].text_or("")));
}

Expr regex(const JsonField& filter, const Scope& scope) {
  return call("regexp_like", text_subject_of(filter, scope), make_text(filter["pattern"].text()));
}

Expr search(const JsonField& filter, const Scope& scope) {
  return bind_search(filter["query"].required(), text_subject_of(filter, scope));
}

Expr interval(const JsonField& filter, const Scope& scope) {
  return is_within(as_time(scalar_subject_of(filter, scope)), read_intervals(filter["intervals"]));
}

Expr contains_element(const JsonField& filter, const Scope& scope) {
  Expr element = typed_constant(filter["elementMatchValue"], filter["elementMatchValueType"]);
  Expr value = subject_of(filter, scope);
  if (value.type.is_scalar()) return is_among(std::move(value), arguments(std::move(element)));
  const Type type = element.type;
  if (!value.type.is_array()) value = as_type(std::move(value), type.array());
  return call("array_contains", std::move(value),
              array_literal(arguments(std::move(element)), type));
}

/// As text, with NULL equal to NULL.
Expr column_comparison(const JsonField& filter, const Scope& scope) {
  const std::vector<JsonField> dimensions = filter["dimensions"].items();
  if (dimensions.size() < 2) filter["dimensions"].reject("a list of two or more dimensions");
  const Expr first = as_text(bind_dimension(dimensions[0], scope).value);
  check_copies(first, 2 * dimensions.size());
  std::vector<Expr> conditions;
  for (std::size_t i = 1; i < dimensions.size(); ++i) {
    const Expr other = as_text(bind_dimension(dimensions[i], scope).value);
    conditions.push_back(call(functions::kOr,
                              call(functions::kIsTrue, compare(kEqual, first, other)),
                              call(functions::kAnd, is_missing(first), is_missing(other))));
  }
  return make_conjunction(std::move(conditions));
}

Expr expression(const JsonField& filter, const Scope& scope) {
  return as_condition(bind_expression(filter["expression"], scope));
}

std::vector<Expr> fields_of(const JsonField& filter, const Scope& scope) {
  std::vector<Expr> conditions;
  for (const JsonField& field : filter["fields"].required().items()) {
    if (!field.is_null()) conditions.push_back(bind_filter(field, scope));
  }
  if (conditions.empty()) filter["fields"].reject("a list of one or more filters");
  return conditions;
}

Expr all_of(const JsonField& filter, const Scope& scope) {
  return make_conjunction(fields_of(filter, scope));
}

Expr any_of(const JsonField& filter, const Scope& scope) {
  return disjunction(fields_of(filter, scope));
}

Expr opposite(const JsonField& filter, const Scope& scope) {
  return negation(bind_filter(filter["field"].required(), scope));
}

Expr is_true(const JsonField& filter, const Scope& scope) {
  return call(functions::kIsTrue, bind_filter(filter["field"].required(), scope));
}

Expr is_false(const JsonField& filter, const Scope& scope) {
  return call(functions::kIsTrue, opposite(filter, scope));
}

}  // namespace

Expr bind_selector(const JsonField& filter, const Scope& scope) {
  return is_among_texts(scalar_subject_of(filter, scope), {filter["value"]});
}

Expr bind_filter(const JsonField& filter, const Scope& scope) {
  static const std::map<std::string_view, Expr (*)(const JsonField&, const Scope&)> kFilters = {
      {"selector", bind_selector},
      {"extraction", bind_selector},
      {"equals", equals},
      {"null", null},
      {"in", in},
      {"inType", typed_in},
      {"bound", bound},
      {"range", range},
      {"like", like},
      {"regex", regex},
      {"search", search},
      {"interval", interval},
      {"arrayContainsElement", contains_element},
      {"columnComparison", column_comparison},
      {"expression", expression},
      {"and", all_of},
      {"or", any_of},
      {"not", opposite},
      {"istrue", is_true},
      {"isfalse", is_false},
  };
  const std::string type = filter.is_null() ? "true" : filter["type"].text();
  if (type == "true" || type == "false") return make_boolean(type == "true");
  refuse_javascript(filter, "an expression filter");
  const auto found = kFilters.find(type);
  if (found != kFilters.end()) return found->second(filter, scope);
  filter["type"].unsupported(
      "selector, equals, null, in, bound, range, like, regex, search, interval, "
      "arrayContainsElement, columnComparison, expression, and, or, not, true or false");
}

}  // namespace ogham::native
