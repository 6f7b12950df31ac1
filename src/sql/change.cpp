#include "sql/change.h"

#include <algorithm>
#include <utility>

#include "base/time_text.h"
#include "expr/comparison.h"
#include "plan/builder.h"
#include "plan/optimiser.h"
#include "plan/split.h"
#include "sql/binder.h"
#include "sql/errors.h"
#include "sql/grouping.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "sql/settings.h"

namespace ogham {
namespace {

using ast::Node;

/// Whether the times at which it can hold are just those at which it does.
bool only_bounds_time(const Expr& condition) {
  if (condition.is_call(functions::kAnd) || condition.is_call(functions::kOr)) {
    return std::ranges::all_of(condition.args, only_bounds_time);
  }
  return condition.is_literal() ||
         (comparison_of(condition) && !condition.is_call(functions::kNotEqual) &&
          condition.args[0].is_column() && condition.args[1].is_literal());
}

std::vector<Interval> overwritten_by(const Node& where, const SqlOptions& options) {
  class NoTables final : public Catalog {
   public:
    std::shared_ptr<const TableSchema> find_table(std::string_view /*name*/) const override {
      return {};
    }
    std::vector<std::string> table_names() const override { return {}; }
  };
  const NoTables catalog;
  BindContext context = {.catalog = catalog, .options = options, .terms_left = kTermsBeyondText};
  Plan times = {.step = ScanStep(), .fields = {{std::string(kTimeColumn), kTimestampType}}};
  const Scope scope = {.columns = {{.name = std::string(kTimeColumn)}}};
  Expr condition =
      ExpressionBinder(context, scope, times.fields, "OVERWRITE").bind_as(where, kBooleanType);
  Fragment fragment = *fuse_scan(optimise(with_filter(std::move(times), std::move(condition))));
  if (!only_bounds_time(fragment.filter) || fragment.intervals.empty()) {
    fail_at(where.position,
            "OVERWRITE WHERE must pick some time by comparing __time with constants, as in "
            "__time >= TIMESTAMP '2024-01-01' AND __time < TIMESTAMP '2024-02-01'.");
  }
  return std::move(fragment.intervals);
}

void check_alignment(const Change& change, TextPosition position) {
  for (const Interval interval : change.overwritten) {
    for (const Millis edge : {interval.start, interval.end}) {
      if (edge == kEternity.start || edge == kEternity.end) continue;
      if (change.partitioned_by.bucket(edge).start == edge) continue;
      fail_at(position,
              "OVERWRITE WHERE has a bound at {}, within a chunk of PARTITIONED BY. Bounds must "
              "be whole chunks apart, with >= and <. To remove some rows of a chunk, use DELETE.",
              format_iso_time(edge));
    }
  }
}

std::uint32_t find_output(const Node& item, std::span<const Field> fields) {
  const auto* ordinal = item.type == kLongType ? std::get_if<std::int64_t>(&item.value) : nullptr;
  if (ordinal != nullptr && *ordinal >= 1 && *ordinal <= std::ssize(fields)) return *ordinal - 1;
  const auto found = std::ranges::find(fields, item.name, &Field::name);
  if (item.kind == Node::Kind::kName && found != fields.end()) return found - fields.begin();
  fail_at(item.position, "CLUSTERED BY takes the names or numbers of the query's outputs.");
}

std::vector<bool> flag_aggregates(const ast::Query& query, std::size_t outputs) {
  std::vector<bool> flags(outputs);
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr || select->items.size() != outputs) return flags;
  for (std::size_t i = 0; i < outputs; ++i) flags[i] = has_aggregate(select->items[i].expression);
  return flags;
}

}  // namespace

bool needs_task(std::string_view text) {
  TokenStream tokens(text);
  take_settings(tokens);
  if (starts_change(tokens.peek())) return true;
  while (tokens.peek().kind != Token::Kind::kEnd) {
    if (tokens.next().is("EXTERN") && tokens.peek().is("(")) return true;
  }
  return false;
}

Change read_change(std::string_view text, const SqlOptions& options) {
  ast::Statement statement = parse_statement(text);
  if (!statement.write) return {};
  ast::Write& write = *statement.write;
  Change change = std::move(write.change);
  if (change.kind != Change::Kind::kReplace) return change;
  change.overwritten = {kEternity};
  if (write.overwrite) {
    change.overwritten = overwritten_by(*write.overwrite, options);
    check_alignment(change, write.overwrite->position);
  }
  return change;
}

ChangePlan plan_change(std::string_view text, const Catalog& catalog, const SqlOptions& options) {
  const ast::Statement statement = parse_statement(text);
  if (statement.purpose != ast::Statement::Purpose::kRun) refuse({}, "EXPLAIN in a task");
  if (statement.write && statement.write->change.kind == Change::Kind::kDrop) return {};
  ChangePlan plan = {.rows = plan_query(statement.query, text.size(), catalog, options)};
  plan.are_aggregates = flag_aggregates(statement.query, plan.rows.fields.size());
  if (!statement.write) return plan;
  for (const Node& item : statement.write->clustered_by) {
    plan.clustered_by.push_back(find_output(item, plan.rows.fields));
  }
  return plan;
}

}  // namespace ogham
