#include "sql/change_parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text_cursor.h"
#include "expr/function.h"
#include "sql/errors.h"

namespace ogham {
namespace {

using ast::Node;
using Kind = Change::Kind;

std::string take_text(TokenStream& tokens, std::string_view what) {
  if (tokens.peek().kind != Token::Kind::kString) tokens.fail_expected(what);
  return tokens.next().value();
}

std::string table_name(TokenStream& tokens) {
  if (tokens.peek(1).is(".") && tokens.peek().value() == "druid") {
    tokens.next();
    tokens.next();
  }
  std::string name = tokens.expect_name("a table's name");
  if (tokens.peek().is(".")) {
    fail_at(tokens.peek().position, "Only the tables of the schema druid can be changed.");
  }
  return name;
}

ExportTarget export_target(TokenStream& tokens) {
  tokens.expect("(");
  ExportTarget target = {.function = ascii_lower(tokens.expect_name("a destination, as local"))};
  tokens.expect("(");
  do {
    const std::string name = tokens.expect_name("a parameter, as in exportPath => '...'");
    tokens.expect("=>");
    target.arguments[name] = take_text(tokens, "text in single quotes");
  } while (tokens.take(","));
  tokens.expect(")");
  tokens.expect(")");
  tokens.expect("AS");
  target.format = ascii_lower(tokens.expect_name("a format, CSV or PARQUET"));
  return target;
}

Granularity granularity_called(const std::string& name) {
  if (equal_ignoring_case(name, "ALL TIME")) return Granularity::named("all");
  const bool is_period = name.starts_with('P') || name.starts_with('p');
  return is_period ? Granularity(Period::parse(name)) : Granularity::named(name);
}

/// DAY, 'P1D', FLOOR(__time TO DAY) or TIME_FLOOR(__time, 'P1D'), as the unit or the period.
std::string partitioning(TokenStream& tokens, ExpressionParser& expressions) {
  if (tokens.take("ALL")) {
    tokens.take("TIME");
    return "all";
  }
  const Node node = expressions.expression();
  if (node.kind == Node::Kind::kName) return node.name;
  const bool is_floor = equal_ignoring_case(node.name, functions::kTimeFloor) &&
                        node.args.size() == 2 && node.args[0].name == kTimeColumn;
  const auto* text = std::get_if<std::string>(is_floor ? &node.args[1].value : &node.value);
  if (text != nullptr) return *text;
  fail_at(node.position,
          "PARTITIONED BY takes a unit such as DAY, a period such as 'PT6H', or ALL.");
}

void parse_layout(TokenStream& tokens, ExpressionParser& expressions, ast::Write& write) {
  if (!tokens.take("PARTITIONED")) tokens.fail_expected("PARTITIONED BY, as in PARTITIONED BY DAY");
  tokens.expect("BY");
  write.change.partitioned_by = located(tokens.peek().position, [&] {
    return granularity_called(partitioning(tokens, expressions));
  });
  if (!tokens.take("CLUSTERED")) return;
  tokens.expect("BY");
  write.clustered_by = expressions.expressions();
}

ast::Statement parse_delete(TokenStream& tokens, ExpressionParser& expressions) {
  tokens.expect("FROM");
  const TextPosition position = tokens.peek().position;
  const std::string table = table_name(tokens);
  ast::Select count = {
      .from = ast::Table{.source = ast::NamedTable{.name = table}, .position = position}};
  count.items.push_back({.expression = {.kind = Node::Kind::kCall, .name = "COUNT"}});
  if (tokens.take("AS") || tokens.peek().is_name())
    count.from->alias = tokens.expect_name("a name");
  if (!tokens.take("WHERE")) tokens.fail_expected("WHERE, or else DROP TABLE to remove every row");
  count.where = expressions.expression();
  return {.query = {.body = std::move(count)},
          .write = ast::Write{.change = {.kind = Kind::kDelete, .table = table}}};
}

ast::Statement parse_drop(TokenStream& tokens) {
  tokens.expect("TABLE");
  Change change = {.kind = Kind::kDrop,
                   .if_exists = tokens.peek(1).is("EXISTS") && tokens.take("IF")};
  if (change.if_exists) tokens.next();
  change.table = table_name(tokens);
  return {.write = ast::Write{.change = std::move(change)}};
}

ExternalColumn column_definition(TokenStream& tokens, ExpressionParser& expressions) {
  ExternalColumn column = {.name = tokens.expect_name("a column's name")};
  if (!tokens.peek(1).is("(") || !tokens.take("TYPE")) {
    const TextPosition position = tokens.peek().position;
    const Type type = expressions.type_name();
    if (type.kind == TypeKind::kBoolean || type.kind == TypeKind::kTimestamp ||
        type.kind == TypeKind::kDate) {
      fail_at(position, "EXTERN cannot read a {}. Read a VARCHAR or a BIGINT, and convert it.",
              Type{type.kind}.sql_name());
    }
    column.type = type.native_name();
    return column;
  }
  tokens.next();
  column.type = take_text(tokens, "a type such as 'COMPLEX<json>'");
  tokens.expect(")");
  return column;
}

}  // namespace

ast::Statement parse_change(TokenStream& tokens, ExpressionParser& expressions,
                            const std::function<ast::Query()>& query) {
  if (tokens.take("DELETE")) return parse_delete(tokens, expressions);
  if (tokens.take("DROP")) return parse_drop(tokens);
  ast::Write write = {
      .change = {.kind = tokens.next().is("INSERT") ? Kind::kInsert : Kind::kReplace}};
  tokens.expect("INTO");
  if (write.change.kind == Kind::kInsert && tokens.peek(1).is("(") && tokens.take("EXTERN")) {
    write.change = {.kind = Kind::kExport, .target = export_target(tokens)};
    return {.query = query(), .write = std::move(write)};
  }
  write.change.table = table_name(tokens);
  if (tokens.peek().is("(") && !tokens.at_subquery()) {
    refuse(tokens.peek().position, "a list of columns here; name them with AS in the SELECT");
  }
  if (write.change.kind == Kind::kReplace) {
    if (!tokens.take("OVERWRITE")) tokens.fail_expected("OVERWRITE ALL or OVERWRITE WHERE");
    if (!tokens.take("ALL")) {
      tokens.expect("WHERE");
      write.overwrite = expressions.expression();
    }
  }
  ast::Query rows = query();
  parse_layout(tokens, expressions, write);
  return {.query = std::move(rows), .write = std::move(write)};
}

ast::ExternalTable parse_external_table(TokenStream& tokens, ExpressionParser& expressions) {
  constexpr std::array kParameters = {"inputSource", "inputFormat", "signature"};
  ast::ExternalTable table;
  tokens.expect("(");
  for (std::size_t place = 0; place == 0 || tokens.take(","); ++place) {
    std::size_t parameter = place;
    if (tokens.peek(1).is("=>")) {
      const auto is_named = [&tokens](std::string_view name) { return tokens.peek().is(name); };
      parameter = std::ranges::find_if(kParameters, is_named) - kParameters.begin();
      if (parameter == kParameters.size())
        tokens.fail_expected("inputSource, inputFormat or signature");
      tokens.next();
      tokens.next();
    }
    if (parameter >= kParameters.size()) tokens.fail_expected(")");
    table.arguments.at(parameter) = expressions.expression();
  }
  tokens.expect(")");
  tokens.expect(")");
  tokens.take("EXTEND");
  if (!tokens.take("(")) return table;
  do {
    table.columns.push_back(column_definition(tokens, expressions));
  } while (tokens.take(","));
  tokens.expect(")");
  return table;
}

}  // namespace ogham
