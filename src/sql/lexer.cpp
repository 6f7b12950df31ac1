#include "sql/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/limits.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "expr/functions/utf8.h"
#include "sql/errors.h"

namespace ogham {
namespace {

using Kind = Token::Kind;

// Only the words that could not otherwise be told from a name, so "user" and "count" need no
// quotes.
constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"ALL",   "AND",       "AS",    "BETWEEN", "BY",    "CASE",  "CROSS",  "DISTINCT", "ELSE",
     "END",   "EXCEPT",    "FALSE", "FETCH",   "FROM",  "FULL",  "GROUP",  "HAVING",   "IN",
     "INNER", "INTERSECT", "IS",    "JOIN",    "LEFT",  "LIKE",  "LIMIT",  "NATURAL",  "NOT",
     "NULL",  "OFFSET",    "ON",    "OR",      "ORDER", "OUTER", "RIGHT",  "SELECT",   "THEN",
     "TRUE",  "UNION",     "USING", "VALUES",  "WHEN",  "WHERE", "WINDOW", "WITH"});

constexpr auto kSymbols = std::to_array<std::string_view>(
    {"<=", ">=", "<>", "!=", "||", "=>", "(", ")", ",", ".", ";", "?",
     "+",  "-",  "*",  "/",  "%",  "=",  "<", ">", "[", "]", ":"});

bool is_reserved(std::string_view word) {
  return std::ranges::any_of(kReservedWords, [word](std::string_view reserved) {
    return equal_ignoring_case(word, reserved);
  });
}

bool is_word_byte(char c) {
  return is_ascii_letter(c) || is_digit(c) || c == '_' || c == '$' || (c & 0x80) != 0;
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text) {}

  Token next() {
    skip_space_and_comments();
    if (rest_.empty()) return {.position = position_};
    const std::size_t prefix = equal_ignoring_case(rest_.substr(0, 2), "U&") ? 2 : 0;
    if (at(prefix) == '\'') return take(Kind::kString, quoted_size(prefix));
    if (at(prefix) == '"') return take(Kind::kQuotedName, quoted_size(prefix));
    if (is_digit(at(0)) || (at(0) == '.' && is_digit(at(1))))
      return take(Kind::kNumber, number_size());
    if (is_word_byte(at(0))) return take(Kind::kWord, end_of(is_word_byte, 0));
    for (const std::string_view symbol : kSymbols) {
      if (rest_.starts_with(symbol)) return take(Kind::kSymbol, symbol.size());
    }
    fail_at(position_,
            "Unexpected character {:?}. Names go in double quotes and text in single ones.", at(0));
  }

 private:
  char at(std::size_t place) const { return place < rest_.size() ? rest_[place] : '\0'; }

  std::size_t end_of(bool (*belongs)(char), std::size_t place) const {
    while (belongs(at(place))) ++place;
    return place;
  }

  Token take(Kind kind, std::size_t size) {
    const Token token = {.kind = kind, .text = rest_.substr(0, size), .position = position_};
    advance(size);
    return token;
  }

  void advance(std::size_t size) {
    for (const char byte : rest_.substr(0, size)) {
      if (byte == '\n') {
        position_ = {.line = position_.line + 1};
      } else if (!is_continuation_byte(byte)) {
        ++position_.column;
      }
    }
    rest_.remove_prefix(std::min(size, rest_.size()));
  }

  void skip_space_and_comments() {
    while (true) {
      advance(end_of([](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }, 0));
      if (rest_.starts_with("--") || rest_.starts_with("//")) {
        advance(rest_.find_first_of("\r\n"));
      } else if (rest_.starts_with("/*")) {
        const std::size_t end = rest_.find("*/", 2);
        if (end == std::string_view::npos) fail_at(position_, "This comment has no closing */.");
        advance(end + 2);
      } else {
        return;
      }
    }
  }

  std::size_t quoted_size(std::size_t opening) const {
    const char quote = at(opening);
    for (std::size_t place = opening + 1;; place += 2) {
      place = rest_.find(quote, place);
      if (place == std::string_view::npos) fail_at(position_, "This {} is never closed.", quote);
      if (at(place + 1) != quote) return place + 1;
    }
  }

  std::size_t number_size() const {
    std::size_t size = end_of(is_digit, 0);
    if (at(size) == '.') size = end_of(is_digit, size + 1);
    const std::size_t exponent = size + (at(size + 1) == '+' || at(size + 1) == '-' ? 2 : 1);
    if (ascii_lower(at(size)) == 'e' && is_digit(at(exponent))) size = end_of(is_digit, exponent);
    const std::string_view word = rest_.substr(size, end_of(is_word_byte, size) - size);
    if (!word.empty() && !is_reserved(word)) {
      fail_at(position_, "{} is not a number. If it is a name, put it in double quotes.",
              rest_.substr(0, end_of(is_word_byte, size)));
    }
    return size;
  }

  std::string_view rest_;
  TextPosition position_;
};

std::optional<char32_t> take_code_unit(TextCursor& cursor) {
  const std::size_t size = cursor.take('+') ? 6 : 4;
  const std::string_view digits = cursor.rest().substr(0, size);
  std::uint32_t code = 0;
  if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.begin() + size)
    return {};
  cursor.skip(size);
  return code;
}

// In U&'...', \0041 and \+000041 are code points, and two \XXXX may be a surrogate pair.
std::string decode_escapes(std::string_view text, TextPosition position) {
  std::string decoded;
  for (TextCursor cursor(text); !cursor.at_end();) {
    if (!cursor.take('\\') || cursor.rest().starts_with('\\')) {
      decoded += cursor.rest()[0];
      cursor.skip(1);
      continue;
    }
    std::optional<char32_t> code = take_code_unit(cursor);
    if (code >= 0xD800U && code < 0xDC00U && cursor.take('\\')) {
      const char32_t low = take_code_unit(cursor).value_or(0);
      if (low >= 0xDC00 && low < 0xE000) code = 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00);
    }
    if (!code || !append_character(*code, decoded)) {
      fail_at(position, R"(This text has a bad Unicode escape. Write \00E9, \+01F600 or \\.)");
    }
  }
  return decoded;
}

}  // namespace

bool Token::is(std::string_view spelling) const {
  return equal_ignoring_case(text, spelling);
}

bool Token::is_name() const {
  if (kind != Kind::kWord) return kind == Kind::kQuotedName;
  return !is_reserved(text);
}

std::string Token::value() const {
  if (kind != Kind::kString && kind != Kind::kQuotedName) return std::string(text);
  const char quote = text.back();
  std::string unquoted;
  for (std::size_t at = text.find(quote) + 1; at + 1 < text.size();
       at += text[at] == quote ? 2 : 1) {
    unquoted += text[at];
  }
  return text.front() == quote ? unquoted : decode_escapes(unquoted, position);
}

TokenStream::TokenStream(std::string_view text) {
  if (text.size() > limits().sql_bytes) {
    fail(ErrorKind::kResourceLimit, "The query is longer than {} (limits.sql_size).",
         format_bytes(limits().sql_bytes));
  }
  Lexer lexer(text);
  do {
    tokens_.push_back(lexer.next());
  } while (tokens_.back().kind != Kind::kEnd);
}

const Token& TokenStream::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenStream::next() {
  const Token& token = peek();
  ++next_;
  return token;
}

bool TokenStream::take(std::string_view spelling) {
  if (!peek().is(spelling)) return false;
  ++next_;
  return true;
}

void TokenStream::expect(std::string_view spelling) {
  if (!take(spelling)) fail_expected(spelling);
}

std::string TokenStream::expect_name(std::string_view what) {
  if (!peek().is_name()) fail_expected(what);
  return next().value();
}

bool TokenStream::at_subquery() const {
  const auto is_any = [](const Token& token, std::initializer_list<std::string_view> spellings) {
    return std::ranges::any_of(spellings, [&](auto spelling) { return token.is(spelling); });
  };
  std::size_t open = 0;
  while (peek(open).is("(")) check_depth(peek().position, static_cast<int>(++open));
  if (open == 0 || !is_any(peek(open), {"SELECT", "WITH", "VALUES"})) return false;
  // In ((SELECT ...) + 1) and ((SELECT ...) JOIN ...) the query is only the start of something.
  for (std::size_t ahead = open, depth = open; open > 1; ++ahead) {
    if (peek(ahead).kind == Token::Kind::kEnd) break;
    if (peek(ahead).is("(")) ++depth;
    if (!peek(ahead).is(")") || --depth >= open) continue;
    open = depth;
    if (!is_any(peek(ahead + 1),
                {")", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET", "FETCH"})) {
      return false;
    }
  }
  return true;
}

bool TokenStream::at_list() const {
  if (!peek().is("(") || at_subquery()) return false;
  if (peek(1).is(")")) return true;
  for (std::size_t ahead = 1, depth = 1; depth > 0; ++ahead) {
    const Token& token = peek(ahead);
    if (token.kind == Token::Kind::kEnd) break;
    if (depth == 1 && token.is(",")) return true;
    if (token.is("(")) ++depth;
    if (token.is(")")) --depth;
  }
  return false;
}

void TokenStream::fail_expected(std::string_view what) const {
  const Token& found = peek();
  if (found.kind == Kind::kEnd) fail_at(found.position, "Expected {}, but the query ends.", what);
  const bool reserved = found.kind == Kind::kWord && !found.is_name();
  fail_at(found.position, "Expected {} but found {}{}.", what, utf16_prefix(found.text, 40),
          reserved ? ", which is a keyword unless it is in double quotes" : "");
}

}  // namespace ogham
