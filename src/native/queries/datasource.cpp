#include "native/queries/datasource.h"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "native/expression.h"
#include "native/filter.h"
#include "native/times.h"
#include "native/virtual_column.h"
#include "plan/builder.h"
#include "plan/lookup_table.h"
#include "plan/unions.h"

namespace ogham::native {
namespace {

constexpr int kDepthMax = 100;

std::string kind_of(const JsonField& spec) {
  if (spec.required().is_text()) return "table";
  const std::string type = spec["type"].text_or("table");
  return type == "globalTable" ? "table" : type;
}

std::string table_name(const JsonField& spec) {
  return spec.is_text() ? spec.text() : spec["name"].text();
}

Plan table_rows(const std::string& name, const Catalog& catalog) {
  const std::shared_ptr<const TableSchema> table = catalog.find_table(name);
  if (table == nullptr) return make_values({{std::string(kTimeColumn), kTimestampType}}, {});
  return {.step = ScanStep{.datasource = name, .estimated_rows = table->estimated_rows},
          .fields = table->fields};
}

Plan inline_rows(const JsonField& spec) {
  const std::vector<std::string> names = spec["columnNames"].required().texts();
  const std::vector<JsonField> types = spec["columnTypes"].items();
  if (!types.empty() && types.size() != names.size()) {
    spec["columnTypes"].reject("as long as columnNames");
  }
  std::vector<std::vector<Expr>> columns(names.size());
  const std::vector<JsonField> given = spec["rows"].required().items();
  for (const JsonField& row : given) {
    const std::vector<JsonField> cells = row.items();
    if (cells.size() != names.size()) row.reject("as long as columnNames");
    for (std::size_t i = 0; i < cells.size(); ++i) columns[i].push_back(json_literal(cells[i]));
  }

  std::vector<Field> fields;
  std::vector<std::vector<Value>> rows(given.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    Type type = kNullType;
    for (const Expr& cell : columns[i]) type = widen(type, cell.type);
    if (!types.empty() && !types[i].is_null()) type = types[i].parsed(parse_type);
    fields.push_back({names[i], type == kNullType ? kStringType : type});
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Expr cell = as_type(std::move(columns[i][row]), fields[i].type);
      if (!cell.is_literal())
        given[row].invalid(fmt::format("has several values for {}", names[i]));
      rows[row].push_back(std::move(cell.value));
    }
  }
  return make_values(std::move(fields), rows);
}

JoinKind read_join_kind(const JsonField& type) {
  const std::string name = ascii_upper(type.text());
  if (name == "INNER") return JoinKind::kInner;
  if (name == "LEFT") return JoinKind::kLeft;
  if (name == "RIGHT") return JoinKind::kRight;
  if (name == "FULL") return JoinKind::kFull;
  type.reject("INNER, LEFT, RIGHT or FULL");
}

class SourcePlanner {
 public:
  SourcePlanner(Planning& planning, Reader reader) : planning_(planning), reader_(reader) {}

  Plan plan(const JsonField& spec, std::span<const Interval> intervals) {
    if (++planning_.depth > kDepthMax) {
      fail(ErrorKind::kResourceLimit, "Datasources may nest at most {} deep.", kDepthMax);
    }
    Plan rows = plan_kind(spec, kind_of(spec), intervals);
    --planning_.depth;
    return rows;
  }

 private:
  Plan plan_kind(const JsonField& spec, const std::string& type,
                 std::span<const Interval> intervals) {
    if (type == "join") return join(spec, intervals);
    if (type == "unnest") return unnest(spec, intervals);
    if (type == "union") return united(spec["dataSources"], intervals);
    if (type == "filter") return filtered(plan(spec["base"], intervals), spec["filter"]);
    Plan rows = leaf(spec, type);
    if (intervals.size() == 1 && intervals[0].covers(kEternity)) return rows;
    Expr condition = is_within(time_of(kTimeColumn, scope_of(rows, planning_)), intervals);
    return with_filter(std::move(rows), std::move(condition));
  }

  Plan leaf(const JsonField& spec, const std::string& type) {
    const Catalog& catalog = planning_.host.catalog;
    if (type == "table") return table_rows(table_name(spec), catalog);
    if (type == "lookup") return lookup_table(*catalog.get_lookup(spec["lookup"].text()));
    if (type == "inline") return inline_rows(spec);
    if (type == "query") return plan_query(spec["query"].required(), planning_, reader_).plan;
    spec["type"].unsupported("table, lookup, union, inline, query, join or unnest");
  }

  Plan filtered(Plan rows, const JsonField& filter) const {
    if (filter.is_null()) return rows;
    Expr condition = bind_filter(filter, scope_of(rows, planning_));
    return with_filter(std::move(rows), std::move(condition));
  }

  Plan united(const JsonField& members, std::span<const Interval> intervals) {
    std::vector<Plan> parts;
    for (const JsonField& member : members.items()) parts.push_back(plan(member, intervals));
    if (parts.empty()) members.reject("a list of one or more datasources");
    return unite_by_name(std::move(parts));
  }

  Plan join(const JsonField& spec, std::span<const Interval> intervals) {
    // Only a groupBy right above another reads its sketches.
    if (reader_ == Reader::kGroupBy) reader_ = Reader::kOther;
    const std::string prefix = spec["rightPrefix"].text();
    if (kTimeColumn.starts_with(prefix))
      spec["rightPrefix"].reject("more than the start of __time");
    Plan left = filtered(plan(spec["left"], intervals), spec["leftFilter"]);
    Plan right = SourcePlanner(planning_, Reader::kOther).plan(spec["right"], {&kEternity, 1});
    const std::size_t left_width = left.fields.size();
    Plan joined =
        make_join(std::move(left), std::move(right), {.kind = read_join_kind(spec["joinType"])});
    for (Field& field : std::span(joined.fields).subspan(left_width)) field.name.insert(0, prefix);
    std::get<JoinStep>(joined.step).condition =
        as_condition(bind_expression(spec["condition"], scope_of(joined, planning_)));
    return joined;
  }

  Plan unnest(const JsonField& spec, std::span<const Interval> intervals) {
    Plan base = plan(spec["base"], intervals);
    const JsonField column = spec["virtualColumn"].required();
    Expr values = bind_virtual_column(column, scope_of(base, planning_));
    if (values.type != kStringType) values = as_array(std::move(values));
    return filtered(with_unnest(std::move(base), std::move(values), virtual_column_name(column)),
                    spec["unnestFilter"]);
  }

  Planning& planning_;
  Reader reader_;
};

}  // namespace

Plan plan_datasource(const JsonField& spec, std::span<const Interval> intervals, Planning& planning,
                     Reader reader) {
  return SourcePlanner(planning, reader).plan(spec, intervals);
}

std::vector<std::string> base_tables(const JsonField& spec) {
  const std::string type = kind_of(spec);
  if (type == "table") return {table_name(spec)};
  if (type == "join") return base_tables(spec["left"]);
  if (type == "unnest" || type == "filter") return base_tables(spec["base"]);
  if (type != "union") return {};
  std::vector<std::string> tables;
  for (const JsonField& member : spec["dataSources"].items()) {
    const std::vector<std::string> more = base_tables(member);
    if (more.empty()) return {};
    tables.append_range(more);
  }
  return tables;
}

Scope scope_of(const Plan& rows, const Planning& planning) {
  const auto columns = std::make_shared<std::map<std::string, Expr, std::less<>>>();
  for (std::size_t i = 0; i < rows.fields.size(); ++i) {
    const Type type = rows.fields[i].type;
    (*columns)[rows.fields[i].name] = type == kNullType ? make_null() : make_column(i, type);
  }
  return {.column =
              [columns](std::string_view name) {
                const auto found = columns->find(name);
                return found == columns->end() ? make_null() : found->second;
              },
          .look_up = std::bind_front(apply_lookup, std::cref(planning.host.catalog))};
}

}  // namespace ogham::native
