#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace ogham {

struct Token {
  enum class Kind : std::uint8_t { kWord, kQuotedName, kString, kNumber, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  std::string_view text;  // As written, with any quotes.
  TextPosition position;

  /// Whether this is that symbol, or that keyword in any case.
  bool is(std::string_view spelling) const;
  /// Whether this can name a column or a table: it is quoted, or not a reserved word.
  bool is_name() const;
  /// What a name or a string stands for, without its quotes and escapes.
  std::string value() const;
};

/// The tokens of one query, read from left to right. The text outlives this.
class TokenStream {
 public:
  /// Throws kInvalidInput.
  explicit TokenStream(std::string_view text);

  const Token& peek(std::size_t ahead = 0) const;
  const Token& next();

  /// Consumes the next token if it is that keyword or symbol.
  bool take(std::string_view spelling);
  void expect(std::string_view spelling);
  /// `what` describes the name for an error.
  std::string expect_name(std::string_view what);

  /// Whether the next token is a bracket that holds a query, and nothing more.
  bool at_subquery() const;
  /// Whether it is one that holds a list, or nothing.
  bool at_list() const;

  /// Throws a syntax error at the next token.
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  std::vector<Token> tokens_;  // The last is kEnd.
  std::size_t next_ = 0;
};

}  // namespace ogham
