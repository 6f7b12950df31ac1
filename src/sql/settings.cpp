#include "sql/settings.h"

#include "base/number_text.h"
#include "sql/lexer.h"

namespace ogham {
namespace {

decltype(SqlSetting::value) take_literal(TokenStream& tokens) {
  if (tokens.take("NULL")) return nullptr;
  if (tokens.take("TRUE")) return true;
  if (tokens.take("FALSE")) return false;
  if (tokens.peek().kind == Token::Kind::kString) return tokens.next().value();
  const std::string sign = tokens.take("-") ? "-" : "";
  const std::string number = sign + std::string(tokens.peek().text);
  const std::optional<double> fractional = parse_double(number);
  if (tokens.peek().kind != Token::Kind::kNumber || !fractional) {
    tokens.fail_expected("a number, text in single quotes, TRUE or FALSE");
  }
  tokens.next();
  if (const std::optional<std::int64_t> whole = parse_long(number)) return *whole;
  return *fractional;
}

}  // namespace

std::vector<SqlSetting> parse_settings(std::string_view text) {
  if (!text.contains(';')) return {};  // Most queries are then read only once.
  TokenStream tokens(text);
  return take_settings(tokens);
}

std::vector<SqlSetting> take_settings(TokenStream& tokens) {
  std::vector<SqlSetting> settings;
  while (tokens.take("SET")) {
    std::string name = tokens.expect_name("a key of the query's context");
    tokens.expect("=");
    settings.push_back({.name = std::move(name), .value = take_literal(tokens)});
    tokens.expect(";");
  }
  return settings;
}

}  // namespace ogham
