#include "sql/binder.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "expr/comparison.h"
#include "expr/conversion.h"
#include "expr/evaluator.h"
#include "expr/function.h"
#include "plan/builder.h"
#include "plan/lookup_table.h"
#include "plan/optimiser.h"
#include "plan/sharing.h"
#include "plan/unions.h"
#include "sql/errors.h"
#include "sql/information_schema.h"
#include "sql/select_binder.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

/// The subqueries of WITH clauses that a query can see: the first `tables` of its own clause, then
/// those of the queries around it.
struct NamedQueries {
  std::span<const ast::Table> tables;
  const NamedQueries* outer = nullptr;
};

Relation with_scope(Plan plan, const std::string& table) {
  Scope scope;
  scope.columns.reserve(plan.fields.size());
  for (const Field& field : plan.fields) {
    scope.columns.push_back({.table = table, .name = field.name, .field = scope.columns.size()});
  }
  return {.plan = std::move(plan), .scope = std::move(scope)};
}

Relation one_row() {
  return {.plan = {.step = ValuesStep{.rows = {.rows = 1}}}};
}

void apply_aliases(const ast::Table& table, Scope& scope) {
  const std::vector<std::string>& names = table.column_aliases;
  if (!names.empty() && names.size() != scope.columns.size()) {
    fail_at(table.position, "\"{}\" has {} columns but is given names for {}.", table.alias,
            scope.columns.size(), names.size());
  }
  for (std::size_t i = 0; i < scope.columns.size() && !table.alias.empty(); ++i) {
    scope.columns[i].table = table.alias;
    if (!names.empty()) scope.columns[i].name = names[i];
  }
}

/// The two columns that one name in USING stands for.
struct SharedColumn {
  std::string name;
  Expr left;
  Expr right;
};

// USING shows each pair as one column, before the others, with whichever side's value is there.
void merge_shared_columns(Relation& joined, std::vector<SharedColumn> shared) {
  const JoinKind kind = std::get<JoinStep>(joined.plan.step).kind;
  std::vector<Expr> columns = first_columns(joined.plan, joined.plan.fields.size());
  std::vector<std::string> names = names_of(joined.plan.fields);
  std::vector<Scope::Column> merged;
  for (SharedColumn& pair : shared) {
    std::size_t field = kind == JoinKind::kRight ? pair.right.column : pair.left.column;
    if (kind == JoinKind::kFull) {
      field = columns.size();
      columns.push_back(resolve_call(functions::kCoalesce, arguments(pair.left, pair.right)));
      names.push_back(pair.name);
    }
    merged.push_back({.name = std::move(pair.name), .field = field});
  }
  joined.scope.columns.insert(joined.scope.columns.begin(), merged.begin(), merged.end());
  if (kind == JoinKind::kFull) {
    joined.plan = with_projection(std::move(joined.plan), std::move(columns), std::move(names));
  }
}

class QueryBinder {
 public:
  explicit QueryBinder(BindContext& context) : context_(context) {}

  /// `outer` is given for a subquery in an expression.
  BoundQuery bind(const ast::Query& query, const NamedQueries* outer_names,
                  const OuterQuery* outer = nullptr) {
    const NamedQueries named = {.tables = query.with, .outer = outer_names};
    const SubqueryBinder bind_subquery = [&](const ast::Query& inner, const OuterQuery& around) {
      return bind(inner, &named, &around);
    };
    if (const auto* select = std::get_if<ast::Select>(&query.body)) {
      std::vector<Expr> correlated;
      Relation from = outer != nullptr ? bind_correlated_from(*select, &named, *outer, correlated)
                                       : bind_from(*select, &named);
      return {.plan = bind_select(context_, std::move(from), *select, query, bind_subquery),
              .correlated = std::move(correlated)};
    }
    const auto* values = std::get_if<ast::Values>(&query.body);
    Plan rows = values != nullptr ? bind_values(*values)
                                  : bind_union(std::get<ast::Union>(query.body), &named);
    if (query.order_by.empty() && !query.limit && !query.offset) return {.plan = std::move(rows)};
    ast::Select everything;
    everything.items.push_back({.expression = {.kind = ast::Node::Kind::kStar}});
    return {.plan = bind_select(context_, with_scope(std::move(rows), ""), everything, query,
                                bind_subquery)};
  }

 private:
  Relation bind_from(const ast::Select& select, const NamedQueries* named) {
    return select.from ? bind_table(*select.from, named) : one_row();
  }

  /// Either the SELECT itself may read the outer query's columns, or a subquery that is its whole
  /// FROM clause.
  Relation bind_correlated_from(const ast::Select& select, const NamedQueries* named,
                                const OuterQuery& outer, std::vector<Expr>& correlated) {
    const auto* derived =
        select.from ? std::get_if<std::unique_ptr<ast::Query>>(&select.from->source) : nullptr;
    if (derived == nullptr) {
      Relation from = bind_from(select, named);
      correlated = add_outer_columns(from, select, outer);
      return from;
    }
    context_.count_table(select.from->position);
    BoundQuery inner = bind(**derived, named, &outer);
    const std::size_t outputs = inner.outputs();
    Relation from = with_scope(std::move(inner.plan), "");
    from.scope.columns.resize(outputs);
    apply_aliases(*select.from, from.scope);
    correlated = std::move(inner.correlated);
    if (correlated.empty()) {
      correlated = add_outer_columns(from, select, outer);
    } else {
      adopt_outer_columns(from, correlated, outer);
    }
    return from;
  }

  Plan bind_union(const ast::Union& all, const NamedQueries* named) {
    std::vector<Plan> parts;
    for (const ast::Query& query : all.parts) {
      const std::size_t width = parts.emplace_back(bind(query, named).plan).fields.size();
      if (width == parts.front().fields.size()) continue;
      fail_at(query.position, "This part of the UNION has {} columns, but the first has {}.", width,
              parts.front().fields.size());
    }
    return located(all.parts.back().position, [&] {
      return unite(std::move(parts), all.distinct_parts, context_.options.time_zone);
    });
  }

  Relation bind_appended(const ast::AppendedTables& tables, TextPosition position) {
    std::vector<Plan> parts;
    for (const std::string& name : tables.names) {
      context_.count_table(position);
      parts.push_back(bind_name({.name = name}, position, nullptr).plan);
    }
    return with_scope(unite_by_name(std::move(parts)), "");
  }

  Relation bind_external(const ast::ExternalTable& table, TextPosition position) {
    if (!context_.options.scan_external) fail_at(position, "{}", kTaskAdvice);
    const auto text_of = [this](const std::optional<ast::Node>& argument) {
      const Scope no_columns;
      const ExpressionBinder binder(context_, no_columns, {}, "EXTERN");
      const Value value =
          argument ? evaluate_constant(binder.bind_as(*argument, kStringType)) : Value();
      return is_null(value) ? std::string() : std::get<std::string>(value);
    };
    return with_scope(context_.options.scan_external({.source = text_of(table.arguments[0]),
                                                      .format = text_of(table.arguments[1]),
                                                      .signature = text_of(table.arguments[2]),
                                                      .columns = table.columns}),
                      "");
  }

  Relation bind_table(const ast::Table& table, const NamedQueries* named) {
    if (std::holds_alternative<ast::Unnest>(table.source)) return bind_unnest(one_row(), table);
    context_.count_table(table.position);
    Relation relation;
    if (const auto* name = std::get_if<ast::NamedTable>(&table.source)) {
      relation = bind_name(*name, table.position, named);
    } else if (const auto* tables = std::get_if<ast::AppendedTables>(&table.source)) {
      relation = bind_appended(*tables, table.position);
    } else if (const auto* external = std::get_if<ast::ExternalTable>(&table.source)) {
      relation = located(table.position, [&] { return bind_external(*external, table.position); });
    } else if (const auto* join = std::get_if<ast::Join>(&table.source)) {
      relation = located(table.position, [&] { return bind_join(*join, table.position, named); });
    } else {
      relation =
          with_scope(bind(*std::get<std::unique_ptr<ast::Query>>(table.source), named).plan, "");
    }
    context_.spend(relation.plan.fields.size(), table.position);
    apply_aliases(table, relation.scope);
    return relation;
  }

  Relation bind_name(const ast::NamedTable& table, TextPosition position,
                     const NamedQueries* named) {
    std::vector<std::string_view> known;
    for (; table.schema.empty() && named != nullptr; named = named->outer) {
      for (std::size_t place = named->tables.size(); place-- > 0;) {
        const NamedQueries earlier = {.tables = named->tables.first(place), .outer = named->outer};
        if (named->tables[place].alias == table.name) {
          return bind_named_query(named->tables[place], earlier);
        }
        known.push_back(named->tables[place].alias);
      }
    }
    const bool is_task = context_.options.scan_external != nullptr;
    if (is_task && (table.schema == "sys" || table.schema == kInformationSchema)) {
      refuse(position, table.schema + " in a task");
    }
    if (table.schema == "sys") return bind_system_table(table.name, position);
    if (table.schema == kInformationSchema) {
      return with_scope(information_table(table.name, position, context_.catalog), table.name);
    }
    if (table.schema == "lookup") {
      const auto lookup =
          located(position, [&] { return context_.catalog.get_lookup(table.name); });
      return with_scope(lookup_table(*lookup), table.name);
    }
    check_schema(table.schema, position);
    if (const auto schema = context_.catalog.find_table(table.name)) {
      const ScanStep scan = {.datasource = table.name, .estimated_rows = schema->estimated_rows};
      return with_scope({.step = scan, .fields = schema->fields}, table.name);
    }
    const std::vector<std::string> datasources = context_.catalog.table_names();
    known.insert(known.end(), datasources.begin(), datasources.end());
    const std::string nearest = suggestion(table.name, known);
    fail_at(position, "There is no table \"{}\".{}", table.name,
            nearest.empty() ? " Load one with: ogham ingest FILE --into NAME" : nearest);
  }

  Relation bind_named_query(const ast::Table& query, const NamedQueries& earlier) {
    Relation relation = bind_table(query, &earlier);
    const auto origin = origins_.try_emplace(&query, ++context_.origins).first;
    share_uncertain_steps(relation.plan, origin->second);
    return relation;
  }

  Relation bind_system_table(const std::string& name, TextPosition position) const {
    if (const auto schema = context_.catalog.find_system_table(name)) {
      const ScanStep scan = {
          .datasource = name, .estimated_rows = schema->estimated_rows, .is_system = true};
      return with_scope({.step = scan, .fields = schema->fields}, name);
    }
    if (name == "server_properties" || name == "queries") {
      refuse(position, "sys." + name);
    }
    const std::vector<std::string> names = context_.catalog.system_table_names();
    fail_at(position, "There is no table \"{}\" in sys.{}", name,
            suggestion(name, std::vector<std::string_view>(names.begin(), names.end())));
  }

  static void check_schema(const std::string& schema, TextPosition position) {
    if (schema.empty() || schema == "druid") return;
    if (schema == "view") {
      refuse(position, "the tables of " + schema);
    }
    fail_at(position,
            "There is no schema \"{}\". A table's name with a dot in it needs double quotes.",
            schema);
  }

  Relation bind_join(const ast::Join& join, TextPosition position, const NamedQueries* named) {
    Relation left = bind_table(*join.left, named);
    if (std::holds_alternative<ast::Unnest>(join.right->source)) {
      return bind_lateral_join(std::move(left), join, position);
    }
    Relation right = bind_table(*join.right, named);
    for (Scope::Column& column : right.scope.columns) column.field += left.plan.fields.size();
    Relation joined = {
        .plan = make_join(std::move(left.plan), std::move(right.plan), {.kind = join.kind})};

    std::vector<SharedColumn> shared;
    std::vector<Expr> conditions;
    for (const std::string& name : join.using_columns) {
      const auto take = [&](Scope& scope) {
        Scope::Column& column = scope.columns[scope.get(
            {.kind = ast::Node::Kind::kName, .position = position, .name = name})];
        column.needs_qualifier = true;
        return make_column(column.field, joined.plan.fields[column.field].type);
      };
      const SharedColumn& pair = shared.emplace_back(name, take(left.scope), take(right.scope));
      conditions.push_back(
          make_comparison(Comparison::kEqual, pair.left, pair.right, context_.options.time_zone));
    }
    joined.scope = std::move(left.scope);
    std::ranges::move(right.scope.columns, std::back_inserter(joined.scope.columns));
    if (join.condition) {
      conditions.push_back(ExpressionBinder(context_, joined.scope, joined.plan.fields, "ON")
                               .bind_as(*join.condition, kBooleanType));
    }
    std::get<JoinStep>(joined.plan.step).condition = make_conjunction(std::move(conditions));
    if (!shared.empty()) merge_shared_columns(joined, std::move(shared));
    return joined;
  }

  Relation bind_lateral_join(Relation left, const ast::Join& join, TextPosition position) {
    if (join.kind != JoinKind::kInner || !join.using_columns.empty()) {
      refuse(position, "UNNEST in an outer join or with USING");
    }
    Relation joined = bind_unnest(std::move(left), *join.right);
    if (!join.condition) return joined;
    Expr condition = ExpressionBinder(context_, joined.scope, joined.plan.fields, "ON")
                         .bind_as(*join.condition, kBooleanType);
    joined.plan = with_filter(std::move(joined.plan), std::move(condition));
    return joined;
  }

  Relation bind_unnest(Relation rows, const ast::Table& table) {
    context_.count_table(table.position);
    Expr array = ExpressionBinder(context_, rows.scope, rows.plan.fields, "UNNEST")
                     .bind(std::get<ast::Unnest>(table.source).array);
    if (array.type == kNullType) array.type = kNullType.array();
    if (!array.type.is_nested() && array.type != kStringType) {
      fail_at(table.position, "UNNEST takes an array but was given a {}.", array.type.sql_name());
    }
    Scope own = {.columns = {{.name = table.alias.empty() ? "EXPR$0" : table.alias,
                              .field = rows.plan.fields.size()}}};
    apply_aliases(table, own);
    rows.plan = with_unnest(std::move(rows.plan), std::move(array), own.columns[0].name);
    rows.scope.columns.push_back(std::move(own.columns[0]));
    return rows;
  }

  Plan bind_values(const ast::Values& values) {
    const std::size_t width = values.rows[0].size();
    for (const std::vector<ast::Node>& row : values.rows) {
      if (row.size() != width)
        fail_at(row[0].position, "Every row of this VALUES needs {} values.", width);
    }
    ValuesStep step = {.rows = {.rows = values.rows.size()}};
    std::vector<Field> fields;
    for (std::size_t place = 0; place < width; ++place) {
      const Vector& column = step.rows.columns.emplace_back(located(
          values.rows[0][place].position, [&] { return bind_values_column(values, place); }));
      fields.push_back({.name = "EXPR$" + std::to_string(place), .type = column.type()});
    }
    return {.step = std::move(step), .fields = std::move(fields)};
  }

  Vector bind_values_column(const ast::Values& values, std::size_t place) {
    const Scope no_columns;
    const ExpressionBinder binder(context_, no_columns, {}, "VALUES");
    std::vector<Expr> cells;
    cells.reserve(values.rows.size());
    for (const std::vector<ast::Node>& row : values.rows) cells.push_back(binder.bind(row[place]));
    VectorBuilder column(unify(cells, context_.options.time_zone));
    for (const Expr& cell : cells) column.append_value(evaluate_constant(cell));
    return column.finish();
  }

  BindContext& context_;
  std::map<const ast::Table*, std::uint32_t> origins_;
};

}  // namespace

Plan plan_query(const ast::Query& query, std::size_t text_bytes, const Catalog& catalog,
                const SqlOptions& options) {
  BindContext context = {
      .catalog = catalog, .options = options, .terms_left = (text_bytes / 4) + kTermsBeyondText};
  return optimise(QueryBinder(context).bind(query, nullptr).plan);
}

}  // namespace ogham
