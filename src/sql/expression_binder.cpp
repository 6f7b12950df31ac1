#include "sql/expression_binder.h"

#include <algorithm>
#include <utility>

#include <boost/scope/defer.hpp>

#include "base/text_cursor.h"
#include "expr/comparison.h"
#include "expr/conversion.h"
#include "expr/function.h"
#include "plan/optimiser.h"
#include "sql/errors.h"
#include "sql/unknown_function.h"

namespace ogham {
namespace {

using ast::Node;
using Kind = Node::Kind;

bool is_operator(const Node& node, std::string_view function) {
  return node.kind == Kind::kOperator && node.name == function;
}

bool is_column(const Node& node) {
  return node.kind == Kind::kName || node.kind == Kind::kColumn;
}

// An INTERVAL, perhaps negated or multiplied.
bool is_duration(const Node& node) {
  if (node.kind == Kind::kInterval) return true;
  return (is_operator(node, "negate") || is_operator(node, "multiply")) &&
         std::ranges::any_of(node.args, is_duration);
}

std::string sketch_behind(const std::string& function) {
  if (function == "approx_count_distinct_ds_hll") return "ds_hll";
  if (function == "approx_count_distinct_ds_theta") return "ds_theta";
  return function.starts_with("approx_count_distinct") ? "hyper_unique" : function;
}

}  // namespace

void BindContext::spend(std::size_t terms, TextPosition position) {
  if (terms > terms_left) {
    throw_at(
        position, ErrorKind::kResourceLimit,
        "This query is too large once its aliases and subqueries are written out. Simplify it.",
        {});
  }
  terms_left -= terms;
}

void BindContext::count_table(TextPosition position) {
  check_table_count(position, ++tables);
}

bool is_aggregate_call(const Node& node) {
  return node.kind == Kind::kCall && !node.window &&
         find_aggregate(ascii_lower(node.name)) != nullptr;
}

template <typename... Exprs>
Expr ExpressionBinder::call(std::string_view function, Exprs... args) const {
  return resolve_call(function, arguments(std::move(args)...), context_.options.time_zone);
}

Expr ExpressionBinder::bind(const Node& node) const {
  const boost::scope::defer_guard leaving([this] { --context_.depth; });
  check_depth(node.position, ++context_.depth / 2);  // An alias may be as deep as its user.
  if (first_say_) {
    if (std::optional<Expr> bound = first_say_(node, *this)) return *std::move(bound);
  }
  if (node.window) fail_at(node.position, "A window function cannot be used in {}.", clause_);
  if ((node.distinct || node.filter) && !is_aggregate_call(node)) {
    if (node.kind == Kind::kCall && FunctionRegistry::instance().find_sql(node.name) == nullptr) {
      fail_unknown_function(node);
    }
    fail_at(node.position, "Only an aggregate can have DISTINCT or FILTER.");
  }
  Expr bound = located(node.position, [&] { return bind_by_kind(node); });
  context_.spend(own_terms(bound), node.position);
  return bound;
}

Expr ExpressionBinder::bind_as(const Node& node, Type type) const {
  return located(node.position,
                 [&] { return coerce(bind(node), type, context_.options.time_zone); });
}

Expr ExpressionBinder::bind_by_kind(const Node& node) const {
  const TimeZone& zone = context_.options.time_zone;
  switch (node.kind) {
    case Kind::kLiteral:
      return make_literal(node.value, node.type);
    case Kind::kTimeLiteral:
      return coerce(make_literal(node.value, kStringType), node.type, zone);
    case Kind::kInterval:
      fail_at(node.position, "An INTERVAL can only be added to a time or taken from one.");
    case Kind::kParameter:
      return parameter(node);
    case Kind::kNow:
      return convert(make_literal(context_.options.current_time, kTimestampType), node.type, zone);
    case Kind::kName:
    case Kind::kColumn:
      return bind_name(node);
    case Kind::kStar:
      fail_at(node.position, "A * can only stand on its own in the list of a SELECT.");
    case Kind::kCall:
      return bind_call(node);
    case Kind::kOperator:
      return bind_operator(node);
    case Kind::kCast:
      return convert(bind(node.args[0]), node.type, zone);
    case Kind::kIn:
      return bind_in(node);
    case Kind::kBetween:
      return call(functions::kAnd,
                  bind_comparison(functions::kGreaterOrEqual, node.args[0], node.args[1]),
                  bind_comparison(functions::kLessOrEqual, node.args[0], node.args[2]));
    case Kind::kSimpleCase:
      return bind_simple_case(node);
    case Kind::kNotDistinct:
      return bind_not_distinct(node.args[0], node.args[1]);
    case Kind::kRow:
      fail_at(node.position, "A row such as (a, b) can only be compared by =, <> and IN (list).");
    case Kind::kSubquery:
    case Kind::kExists:
    case Kind::kInSubquery:
      refuse(node.position, "subqueries in " + std::string(clause_));
  }
  fail_internal("unknown kind of expression");
}

std::vector<Expr> ExpressionBinder::bind_all(std::span<const Node> nodes) const {
  std::vector<Expr> bound;
  bound.reserve(nodes.size());
  for (const Node& node : nodes) bound.push_back(bind(node));
  return bound;
}

Expr ExpressionBinder::bind_name(const Node& node) const {
  if (node.qualifier.empty() && equal_ignoring_case(node.name, "PI") && !scope_.find(node)) {
    return call("pi");
  }
  const std::size_t field = scope_.columns[scope_.get(node)].field;
  return make_column(field, fields_[field].type);
}

const Expr& ExpressionBinder::parameter(const Node& node) const {
  const std::span<const Expr> parameters = context_.options.parameters;
  const auto number = static_cast<std::size_t>(std::get<std::int64_t>(node.value));
  if (number < parameters.size()) return parameters[number];
  fail_at(node.position, "This is question mark number {}, but the request has {} parameters.",
          number + 1, parameters.size());
}

Expr ExpressionBinder::bind_call(const Node& node) const {
  if (node.name == "LOOKUP") return resolve_lookup(context_.catalog, bind_all(node.args));
  if (const ScalarFunction* function = FunctionRegistry::instance().find_sql(node.name)) {
    return resolve_call(function->name, bind_all(node.args), context_.options.time_zone);
  }
  if (is_aggregate_call(node)) {
    fail_at(node.position, "{} is an aggregate, so it cannot be used in {}.", node.name, clause_);
  }
  if (find_window_function(ascii_lower(node.name)) != nullptr) {
    fail_at(node.position, "{} needs OVER and a window, as in OVER (ORDER BY x).", node.name);
  }
  if (node.name == "GROUPING") {
    fail_at(node.position, "GROUPING is for the outputs, HAVING and ORDER BY of grouped rows.");
  }
  if (node.name != "NULLIF") fail_unknown_function(node);
  if (node.args.size() != 2) {
    fail_at(node.position, "NULLIF takes 2 arguments but was given {}.", node.args.size());
  }
  return call(functions::kCase, bind_comparison(functions::kEqual, node.args[0], node.args[1]),
              make_literal({}, kNullType), bind(node.args[0]));
}

Expr ExpressionBinder::bind_operator(const Node& node) const {
  if (std::optional<Expr> moved = bind_time_arithmetic(node)) return *std::move(moved);
  if (find_comparison(node.name)) return bind_comparison(node.name, node.args[0], node.args[1]);
  return resolve_call(node.name, bind_all(node.args), context_.options.time_zone);
}

std::optional<Expr> ExpressionBinder::bind_time_arithmetic(const Node& node) const {
  const bool adds = node.name == "add";
  if (!adds && node.name != "subtract") return std::nullopt;
  const std::size_t place = adds && is_duration(node.args[0]) ? 0 : 1;
  if (!is_duration(node.args[place])) return std::nullopt;
  Duration duration = bind_duration(node.args[place]);
  Expr count = adds ? std::move(duration.count) : call("negate", std::move(duration.count));
  return call("time_shift", bind(node.args[1 - place]), make_text(duration.period),
              std::move(count));
}

ExpressionBinder::Duration ExpressionBinder::bind_duration(const Node& node) const {
  if (node.kind == Kind::kInterval) return {node.name, make_literal(node.value, kLongType)};
  const std::size_t place = is_duration(node.args[0]) ? 0 : 1;
  Duration duration = bind_duration(node.args[place]);
  duration.count = node.args.size() == 1
                       ? call("negate", std::move(duration.count))
                       : call("multiply", std::move(duration.count), bind(node.args[1 - place]));
  return duration;
}

// 9007199254740993.0 is a DOUBLE in arithmetic, but no double equals it.
Expr ExpressionBinder::bind_comparand(const Node& node) const {
  if (node.kind == Kind::kLiteral && node.type == kDoubleType) {
    if (const auto whole = parse_whole_number(node.name)) return make_literal(*whole, kLongType);
  }
  return bind(node);
}

Expr ExpressionBinder::bind_comparison(std::string_view function, const Node& left,
                                       const Node& right) const {
  if (left.kind == Kind::kRow && right.kind == Kind::kRow) {
    if (function == functions::kEqual) return bind_row_equality(left, right);
    if (function == functions::kNotEqual)
      return call(functions::kNot, bind_row_equality(left, right));
  }
  return call(function, bind_comparand(left), bind_comparand(right));
}

Expr ExpressionBinder::bind_row_equality(const Node& left, const Node& right) const {
  if (left.args.size() != right.args.size()) {
    fail_at(right.position, "This row has {} values, but is compared with one of {}.",
            right.args.size(), left.args.size());
  }
  std::vector<Expr> equalities;
  equalities.reserve(left.args.size());
  for (std::size_t i = 0; i < left.args.size(); ++i) {
    equalities.push_back(bind_comparison(functions::kEqual, left.args[i], right.args[i]));
  }
  return resolve_call(functions::kAnd, std::move(equalities));
}

Expr ExpressionBinder::bind_in(const Node& node) const {
  std::vector<Expr> literals;
  std::vector<Expr> alternatives;
  for (const Node& item : std::span(node.args).subspan(1)) {
    if (item.kind == Kind::kRow) {
      alternatives.push_back(bind_comparison(functions::kEqual, node.args[0], item));
      continue;
    }
    Expr bound = bind_comparand(item);
    if (bound.is_literal()) {
      literals.push_back(std::move(bound));
    } else {
      alternatives.push_back(call(functions::kEqual, bind(node.args[0]), std::move(bound)));
    }
  }
  const TimeZone& zone = context_.options.time_zone;
  if (!literals.empty())
    alternatives.push_back(make_membership(bind(node.args[0]), std::move(literals), zone));
  if (alternatives.size() == 1) return std::move(alternatives[0]);
  return resolve_call(functions::kOr, std::move(alternatives), zone);
}

Expr ExpressionBinder::bind_simple_case(const Node& node) const {
  std::vector<Expr> args;
  for (std::size_t arm = 1; arm + 1 < node.args.size(); arm += 2) {
    args.push_back(bind_comparison(functions::kEqual, node.args[0], node.args[arm]));
    args.push_back(bind(node.args[arm + 1]));
  }
  args.push_back(bind(node.args.back()));
  return resolve_call(functions::kCase, std::move(args), context_.options.time_zone);
}

Expr ExpressionBinder::bind_not_distinct(const Node& left, const Node& right) const {
  return call(functions::kOr,
              call(functions::kIsTrue, bind_comparison(functions::kEqual, left, right)),
              call(functions::kAnd, call(functions::kIsNull, bind(left)),
                   call(functions::kIsNull, bind(right))));
}

AggregateCall ExpressionBinder::bind_aggregate(const Node& call) const {
  std::vector<Expr> args = bind_all(call.args);
  if (!args.empty() && (call.name == "EARLIEST" || call.name == "LATEST")) {
    args.insert(args.begin() + 1, bind_row_time(call));
  }
  // By a constant time all rows tie, and Druid then takes them in their own order.
  const bool is_timed_by = call.name == "EARLIEST_BY" || call.name == "LATEST_BY";
  if (is_timed_by && !call.window && args.size() > 1 && args[1].is_literal() &&
      !is_null(args[1].value) && scope_.find_time() != nullptr) {
    args[1] = bind_row_time(call);
  }
  std::string function = ascii_lower(call.name);
  if (function == "any_value" && !call.window && take_any_as_earliest(args)) function = "earliest";
  if (context_.options.keeps_sketches) function = sketch_behind(function);
  AggregateCall aggregate = located(
      call.position, [&] { return resolve_aggregate(function, std::move(args), call.distinct); });
  if (call.filter) aggregate.filter = bind_as(*call.filter, kBooleanType);
  return aggregate;
}

// Druid gives the first value that it meets, and it meets them in order of time. The third argument
// can ask for only the first value of a multi-value row.
bool ExpressionBinder::take_any_as_earliest(std::vector<Expr>& args) const {
  const Scope::Column* time = scope_.find_time();
  if (args.empty() || time == nullptr || fields_[time->field].type != kTimestampType) return false;
  if (args.size() == 3 && args[2] == make_boolean(false) && args[0].type == kStringType) {
    args[0] = call("array_offset", std::move(args[0]), make_literal(std::int64_t{0}, kLongType));
  }
  // An outer join leaves some rows without a time.
  args.insert(args.begin() + 1, call(functions::kCoalesce, make_column(time->field, kTimestampType),
                                     make_literal(kEternity.end, kTimestampType)));
  return true;
}

Expr ExpressionBinder::bind_row_time(const Node& call) const {
  const Scope::Column* found = scope_.find_time();
  if (found == nullptr) {
    fail_at(call.position, "{0} needs a column {1}. Select that too, or use {0}_BY.", call.name,
            kTimeColumn);
  }
  return bind(scope_.node_of(found - scope_.columns.data(), call.position));
}

bool ExpressionBinder::is_same(const Node& a, const Node& b) const {
  if (is_column(a) && is_column(b)) {
    if (a.name != b.name) return false;
    const auto field_of = [this](const Node& node) {
      return scope_.find(node).transform(
          [this](std::size_t place) { return scope_.columns[place].field; });
    };
    return field_of(a) == field_of(b);
  }
  if (a.kind == Kind::kParameter && b.kind == Kind::kParameter) return parameter(a) == parameter(b);
  if (a.kind != b.kind || a.name != b.name || a.type != b.type || a.value != b.value) return false;
  if (a.distinct || b.distinct || a.filter || b.filter) return false;
  if (a.query != b.query || a.window != b.window) return false;
  return std::ranges::equal(a.args, b.args,
                            [this](const Node& x, const Node& y) { return is_same(x, y); });
}

}  // namespace ogham
