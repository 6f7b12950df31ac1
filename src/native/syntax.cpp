#include "native/syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "expr/functions/utf8.h"
#include "formats/excerpt.h"
#include "native/values.h"

namespace ogham::native {
namespace {

struct Operator {
  std::string_view symbol;
  int precedence = 0;
};

// Longer symbols come before those that they start with.
constexpr auto kOperators = std::to_array<Operator>({
    {"&&", 1},
    {"||", 1},
    {"<=", 2},
    {">=", 2},
    {"==", 2},
    {"!=", 2},
    {"<", 2},
    {">", 2},
    {"+", 3},
    {"-", 3},
    {"*", 4},
    {"/", 4},
    {"%", 4},
    {"^", 5},
});

bool is_name_character(char c) {
  return is_ascii_letter(c) || is_digit(c) || c == '_' || c == '$';
}

void check_depth(int depth) {
  const int most = static_cast<int>(limits().expression_depth / 2);
  if (depth <= most) return;
  fail(ErrorKind::kResourceLimit,
       "An expression may nest at most {} deep (half of limits.expression_depth).", most);
}

void add_argument(Term& parent, Term argument) {
  parent.height = std::max(parent.height, argument.height + 1);
  check_depth(parent.height);
  parent.args.push_back(std::move(argument));
}

Term call_of(std::string_view name) {
  return {.kind = Term::Kind::kCall, .name = ascii_lower(name)};
}

Term literal_of(Expr literal) {
  return {.literal = std::move(literal)};
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), cursor_(text) {}

  Term whole() {
    Term term = expression();
    if (!ahead().empty()) expected("an operator or the end");
    return term;
  }

 private:
  Term expression(int precedence_min = 0) {
    check_depth(++depth_);
    Term left = operand();
    while (const Operator* op = take_operator(precedence_min)) {
      // Only the power groups from the right.
      Term right = expression(op->precedence + (op->symbol == "^" ? 0 : 1));
      const bool extends_junction =
          op->precedence == 1 && left.kind == Term::Kind::kCall && left.name == op->symbol;
      if (!extends_junction) {
        Term first = std::exchange(left, call_of(op->symbol));
        add_argument(left, std::move(first));
      }
      add_argument(left, std::move(right));
    }
    --depth_;
    return left;
  }

  const Operator* take_operator(int precedence_min) {
    const std::string_view rest = ahead();
    for (const Operator& op : kOperators) {
      if (!rest.starts_with(op.symbol)) continue;
      if (op.precedence < precedence_min) return nullptr;
      cursor_.skip(op.symbol.size());
      return &op;
    }
    return nullptr;
  }

  Term operand() {
    if (std::optional<Term> found = lambda()) return *std::move(found);
    if (std::optional<Expr> found = number()) return literal_of(*std::move(found));
    if (take("!")) return unary("!");
    if (take("-")) return unary("negate");
    if (take("(")) {
      Term inner = expression();
      expect(")");
      return inner;
    }
    if (take("'")) return literal_of(make_text(quoted('\'')));
    if (take("[")) return array(std::nullopt);
    if (const std::optional<Type> element = element_type()) return array(element);
    if (take("\"")) return {.kind = Term::Kind::kName, .name = quoted('"')};
    return word();
  }

  Term unary(std::string_view name) {
    Term term = call_of(name);
    add_argument(term, expression(kOperators.back().precedence + 1));
    return term;
  }

  Term word() {
    const std::string_view name = bare_name();
    if (name.empty()) expected("a value");
    if (name == "null") return literal_of(make_literal({}, kNullType));
    if (name == "NaN" || name == "Infinity") {
      return literal_of(make_literal(parse_double(name).value_or(0), kDoubleType));
    }
    if (!take("(")) return {.kind = Term::Kind::kName, .name = std::string(name)};
    Term call = call_of(name);
    while (!take(")")) {
      if (!call.args.empty() && !take(",")) expected("a comma or )");
      add_argument(call, expression());
    }
    return call;
  }

  /// Reads `x -> body` or `(x, y) -> body`, or else nothing.
  std::optional<Term> lambda() {
    const TextCursor start = cursor_;
    Term term = {.kind = Term::Kind::kLambda};
    const bool bracketed = take("(");
    for (bool more = true; more; more = bracketed && take(",")) {
      std::string name = take("\"") ? quoted('"') : std::string(bare_name());
      if (name.empty()) break;
      term.args.push_back({.kind = Term::Kind::kName, .name = std::move(name)});
    }
    if ((bracketed ? take(")") : !term.args.empty()) && take("->")) {
      add_argument(term, expression());
      return term;
    }
    cursor_ = start;
    return std::nullopt;
  }

  std::optional<Expr> number() {
    const std::string_view rest = ahead();
    TextCursor end(rest);
    // With its sign, so that the least integer can be written.
    end.take('-');
    if (end.digits_ahead() == 0) return std::nullopt;
    end.skip(end.digits_ahead());
    if (end.take('.')) end.skip(end.digits_ahead());
    if (TextCursor power = end; power.take_word("e")) {
      if (!power.take('-')) power.take('+');
      if (const std::size_t digits = power.digits_ahead())
        end = TextCursor(power.rest().substr(digits));
    }
    const std::string_view digits = rest.substr(0, rest.size() - end.rest().size());
    Expr literal = number_literal(digits);
    if (is_null(literal.value)) expected("a number within range");
    cursor_ = end;
    return literal;
  }

  /// Reads `<LONG>[` or `ARRAY<LONG>[`, or else nothing.
  std::optional<Type> element_type() {
    if (!take("<") && !take("ARRAY<")) return std::nullopt;
    const std::string_view rest = cursor_.rest();
    const std::string_view name = rest.substr(0, rest.find(">["));
    if (name.size() == rest.size()) expected("a type, as in <LONG>[1, 2]");
    cursor_.skip(name.size() + 2);
    return parse_type(name);
  }

  Term array(std::optional<Type> element) {
    std::vector<Expr> items;
    Type widest = kNullType;
    while (!take("]")) {
      if (!items.empty()) take(",");
      // A comma is optional, so `[1 -2]` has two elements.
      Term item = expression(kOperators.back().precedence + 1);
      if (item.kind != Term::Kind::kLiteral) expected("only constants within [ ]. Use array()");
      widest = widen(widest, item.literal.type);
      items.push_back(std::move(item.literal));
    }
    return literal_of(array_literal(std::move(items), element.value_or(widest)));
  }

  /// Reads up to and past the closing `mark`.
  std::string quoted(char mark) {
    std::string text;
    while (!cursor_.take(mark)) {
      if (cursor_.at_end()) expected("a closing quotation mark");
      if (cursor_.take('\\')) {
        append_escaped(text);
      } else {
        text += cursor_.rest().front();
        cursor_.skip(1);
      }
    }
    return text;
  }

  void append_escaped(std::string& text) {
    constexpr std::string_view kLetters = "btnfr\"'\\/";
    constexpr std::string_view kMeanings = "\b\t\n\f\r\"'\\/";
    for (std::size_t i = 0; i < kLetters.size(); ++i) {
      if (!cursor_.take(kLetters[i])) continue;
      text += kMeanings[i];
      return;
    }
    char32_t code = code_unit();
    if (code >= 0xD800 && code < 0xDC00 && cursor_.take('\\')) {
      const char32_t low = code_unit();
      if (low >= 0xDC00 && low < 0xE000) code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    if (!append_character(code, text)) expected("the whole of a surrogate pair");
  }

  char32_t code_unit() {
    const std::string_view digits = cursor_.take('u') ? cursor_.rest().substr(0, 4) : "";
    std::uint16_t unit = 0;
    if (digits.size() < 4 ||
        std::from_chars(digits.begin(), digits.end(), unit, 16).ptr != digits.end()) {
      expected(R"(an escape such as \n, \\ or \u00e9)");
    }
    cursor_.skip(4);
    return unit;
  }

  std::string_view bare_name() {
    const std::string_view rest = ahead();
    if (cursor_.digits_ahead() > 0) return {};
    const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_name_character));
    cursor_.skip(name.size());
    return name;
  }

  /// What is left, from its first character that is not a space.
  std::string_view ahead() {
    cursor_.skip(std::min(cursor_.rest().find_first_not_of(" \t\r\n"), cursor_.rest().size()));
    return cursor_.rest();
  }

  bool take(std::string_view symbol) {
    if (!ahead().starts_with(symbol)) return false;
    cursor_.skip(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) expected(symbol);
  }

  [[noreturn]] void expected(std::string_view what) const {
    const std::string_view read = text_.substr(0, text_.size() - cursor_.rest().size());
    fail(ErrorKind::kInvalidInput, "At character {} of the expression {}, expected {}.",
         utf16_length(read) + 1, excerpt(text_), what);
  }

  std::string_view text_;
  TextCursor cursor_;
  int depth_ = 0;
};

}  // namespace

Term parse_expression(std::string_view text) {
  return Parser(text).whole();
}

}  // namespace ogham::native
