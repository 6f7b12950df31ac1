#include "sql/parser.h"

#include <utility>

#include "base/text_cursor.h"
#include "sql/change_parser.h"
#include "sql/errors.h"
#include "sql/expression_parser.h"
#include "sql/group_parser.h"
#include "sql/lexer.h"
#include "sql/settings.h"
#include "sql/window_parser.h"

namespace ogham {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text) {}

  ast::Statement statement() {
    take_settings(tokens_);
    refuse_any({"UPDATE", "CREATE", "ALTER", "MERGE", "UPSERT", "TRUNCATE"}, " statements");
    const auto purpose =
        tokens_.take("EXPLAIN") ? purpose_of_explain() : ast::Statement::Purpose::kRun;
    WindowParser windows(tokens_, expressions_);
    windows_ = &windows;
    ast::Statement statement = starts_change(tokens_.peek())
                                   ? parse_change(tokens_, expressions_, [this] { return query(); })
                                   : ast::Statement{.query = query()};
    windows_ = nullptr;
    statement.purpose = purpose;
    tokens_.take(";");
    if (tokens_.peek().kind != Token::Kind::kEnd) tokens_.fail_expected("the end of the query");
    return statement;
  }

 private:
  void refuse_any(std::initializer_list<std::string_view> keywords,
                  std::string_view suffix = "") const {
    for (const std::string_view keyword : keywords) {
      if (tokens_.peek().is(keyword))
        refuse(tokens_.peek().position, std::string(keyword).append(suffix));
    }
  }

  ast::Statement::Purpose purpose_of_explain() {
    if (tokens_.take("ANALYZE")) return ast::Statement::Purpose::kAnalyze;
    if (!tokens_.take("PLAN")) tokens_.fail_expected("PLAN FOR or ANALYZE");
    tokens_.expect("FOR");
    return ast::Statement::Purpose::kExplain;
  }

  ast::Query query() {
    const Nesting nesting(depth_, tokens_.peek().position);
    WindowParser windows(tokens_, expressions_);
    WindowParser* const outer_windows = std::exchange(windows_, &windows);
    std::vector<ast::Table> with;
    if (tokens_.take("WITH")) with = named_subqueries();
    ast::Query query = query_part();
    if (tokens_.peek().is("UNION")) query = union_from(std::move(query));
    refuse_any({"INTERSECT", "EXCEPT"});
    query.with = std::move(with);
    if (tokens_.take("ORDER")) query.order_by = expressions_.order_items();
    row_limits(query);
    windows.resolve_names();
    windows_ = outer_windows;
    return query;
  }

  ast::Query query_part() {
    const TextPosition position = tokens_.peek().position;
    if (tokens_.peek().is("(")) return {.position = position, .body = select_all_from(table())};
    if (tokens_.take("VALUES")) return {.position = position, .body = values()};
    return {.position = position, .body = select()};
  }

  ast::Query union_from(ast::Query first) {
    const TextPosition position = first.position;
    ast::Union all;
    all.parts.push_back(std::move(first));
    while (tokens_.take("UNION")) {
      windows_->resolve_names();
      if (!tokens_.take("ALL")) {
        tokens_.take("DISTINCT");
        all.distinct_parts = all.parts.size() + 1;
      }
      all.parts.push_back(query_part());
    }
    return {.position = position, .body = std::move(all)};
  }

  static ast::Select select_all_from(ast::Table table) {
    ast::Select select;
    select.items.push_back(
        {.expression = {.kind = ast::Node::Kind::kStar, .position = table.position}});
    select.from = std::move(table);
    return select;
  }

  std::unique_ptr<ast::Query> subquery() {
    tokens_.expect("(");
    auto inner = std::make_unique<ast::Query>(query());
    tokens_.expect(")");
    return inner;
  }

  std::vector<ast::Table> named_subqueries() {
    refuse_any({"RECURSIVE"}, " queries");
    std::vector<ast::Table> tables;
    do {
      ast::Table& table = tables.emplace_back();
      table.position = tokens_.peek().position;
      table.alias = tokens_.expect_name("a name for the subquery");
      if (tokens_.peek().is("(")) table.column_aliases = column_names();
      tokens_.expect("AS");
      table.source = subquery();
    } while (tokens_.take(","));
    return tables;
  }

  std::vector<std::string> column_names() {
    std::vector<std::string> names;
    tokens_.expect("(");
    do {
      names.push_back(tokens_.expect_name("a column's name"));
    } while (tokens_.take(","));
    tokens_.expect(")");
    return names;
  }

  ast::Values values() {
    ast::Values values;
    do {
      tokens_.take("ROW");
      tokens_.expect("(");
      values.rows.push_back(expressions_.expressions());
      tokens_.expect(")");
    } while (tokens_.take(","));
    return values;
  }

  ast::Select select() {
    tokens_.expect("SELECT");
    ast::Select select;
    select.distinct = tokens_.take("DISTINCT");
    if (!select.distinct) tokens_.take("ALL");
    do {
      select.items.push_back(select_item());
    } while (tokens_.take(","));
    if (tokens_.take("FROM")) select.from = joined_tables();
    if (tokens_.take("WHERE")) select.where = expressions_.expression();
    if (tokens_.take("GROUP")) select.group_by = parse_group_by(tokens_, expressions_);
    if (tokens_.take("HAVING")) select.having = expressions_.expression();
    if (tokens_.take("WINDOW")) windows_->definitions();
    return select;
  }

  ast::SelectItem select_item() {
    const TextPosition position = tokens_.peek().position;
    if (tokens_.take("*"))
      return {.expression = {.kind = ast::Node::Kind::kStar, .position = position}};
    ast::SelectItem item = {.expression = expressions_.expression()};
    if (item.expression.kind != ast::Node::Kind::kStar) item.alias = alias();
    return item;
  }

  std::optional<std::string> alias() {
    if (tokens_.take("AS")) return tokens_.expect_name("a name");
    if (!tokens_.peek().is_name()) return std::nullopt;
    if (tokens_.peek(1).is("BY")) return std::nullopt;  // PARTITIONED BY or CLUSTERED BY.
    // In "SELECT a FORM t" the mistake is FORM, which would otherwise pass for an alias.
    if (tokens_.peek(1).is_name() && !tokens_.peek(2).is("BY"))
      tokens_.fail_expected("a comma or the next clause");
    return tokens_.next().value();
  }

  void row_limits(ast::Query& query) {
    const auto take_limit = [&] {
      if (!query.limit && tokens_.take("LIMIT") && !tokens_.take("ALL"))
        query.limit = expressions_.expression();
    };
    const auto take_rows = [this] { return tokens_.take("ROWS") || tokens_.take("ROW"); };
    take_limit();
    if (tokens_.take("OFFSET")) {
      query.offset = expressions_.expression();
      take_rows();
    }
    take_limit();
    if (query.limit || !tokens_.take("FETCH")) return;
    if (!tokens_.take("FIRST")) tokens_.expect("NEXT");
    query.limit = expressions_.expression();
    take_rows();
    tokens_.expect("ONLY");
  }

  ast::Table joined_tables() {
    ast::Table left = table();
    for (int joins = 1;; ++joins) {
      const TextPosition position = tokens_.peek().position;
      const bool crosses = tokens_.take(",") || take_cross_join();
      const std::optional<JoinKind> kind = crosses ? JoinKind::kInner : take_join_kind();
      if (!kind) return left;
      check_depth(position, depth_ + joins);
      check_table_count(position, ++all_joins_);
      ast::Join join = {.kind = *kind,
                        .left = std::make_unique<ast::Table>(std::move(left)),
                        .right = std::make_unique<ast::Table>(table())};
      if (!crosses) join_condition(join);
      left = {.source = std::move(join), .position = position};
    }
  }

  bool take_cross_join() {
    if (!tokens_.take("CROSS")) return false;
    tokens_.expect("JOIN");
    return true;
  }

  std::optional<JoinKind> take_join_kind() {
    refuse_any({"NATURAL"}, " JOIN; name the columns with USING");
    JoinKind kind = JoinKind::kInner;
    if (tokens_.take("LEFT")) {
      kind = JoinKind::kLeft;
    } else if (tokens_.take("RIGHT")) {
      kind = JoinKind::kRight;
    } else if (tokens_.take("FULL")) {
      kind = JoinKind::kFull;
    } else if (!tokens_.take("INNER") && !tokens_.peek().is("JOIN")) {
      return std::nullopt;
    }
    if (kind != JoinKind::kInner) tokens_.take("OUTER");
    tokens_.expect("JOIN");
    return kind;
  }

  void join_condition(ast::Join& join) {
    if (tokens_.take("USING")) {
      join.using_columns = column_names();
    } else if (tokens_.take("ON")) {
      join.condition = expressions_.expression();
    } else {
      tokens_.fail_expected("ON or USING");
    }
  }

  ast::Table table() {
    ast::Table table = {.position = tokens_.peek().position};
    if (tokens_.peek(1).is("UNNEST")) tokens_.take("LATERAL");
    if (tokens_.peek(1).is("(")) refuse_any({"LATERAL"}, " subqueries");
    if (tokens_.peek(1).is("(") && tokens_.take("UNNEST")) {
      table.source = unnest();
    } else if (tokens_.at_subquery()) {
      table.source = subquery();
    } else if (tokens_.peek(1).is("(") && tokens_.take("TABLE")) {
      tokens_.expect("(");
      if (tokens_.take("EXTERN")) {
        table.source = parse_external_table(tokens_, expressions_);
      } else {
        table.source = appended_tables();
      }
    } else if (tokens_.take("(")) {
      const Nesting nesting(depth_, table.position);
      table = joined_tables();
      tokens_.expect(")");
    } else {
      table.source = table_name();
    }
    if (tokens_.peek(1).is("(")) refuse_any({"PIVOT", "UNPIVOT"});
    if (std::optional<std::string> name = alias()) {
      table.alias = *std::move(name);
      if (tokens_.peek().is("(")) table.column_aliases = column_names();
    }
    return table;
  }

  ast::Unnest unnest() {
    tokens_.expect("(");
    ast::Unnest unnest = {.array = expressions_.expression()};
    tokens_.expect(")");
    if (tokens_.peek(1).is("ORDINALITY")) refuse_any({"WITH"}, " ORDINALITY");
    return unnest;
  }

  ast::AppendedTables appended_tables() {
    if (!tokens_.take("APPEND"))
      refuse(tokens_.peek().position, "table functions but APPEND and EXTERN");
    tokens_.expect("(");
    ast::AppendedTables tables;
    do {
      if (tokens_.peek().kind != Token::Kind::kString) {
        tokens_.fail_expected("a table's name in single quotes");
      }
      tables.names.push_back(tokens_.next().value());
    } while (tokens_.take(","));
    tokens_.expect(")");
    tokens_.expect(")");
    return tables;
  }

  ast::NamedTable table_name() {
    ast::NamedTable table = {.name = tokens_.expect_name("a table's name")};
    if (tokens_.take("."))
      table.schema = std::exchange(table.name, tokens_.expect_name("a table's name"));
    return table;
  }

  TokenStream tokens_;
  int depth_ = 0;
  int all_joins_ = 0;                // The chains of nested subqueries make one deep tree.
  WindowParser* windows_ = nullptr;  // Of the query being read.
  ExpressionParser expressions_{tokens_, depth_, [this] { return subquery(); },
                                [this] { return windows_->over(); }};
};

}  // namespace

bool starts_change(const Token& token) {
  return token.is("INSERT") || token.is("REPLACE") || token.is("DELETE") || token.is("DROP");
}

ast::Statement parse_statement(std::string_view text) {
  return Parser(text).statement();
}

}  // namespace ogham
