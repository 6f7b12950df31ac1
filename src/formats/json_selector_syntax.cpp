#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text_cursor.h"
#include "formats/cell_values.h"
#include "formats/json_selector.h"
#include "vector/nested_text.h"

namespace ogham {
namespace {

constexpr std::array<std::string_view, 6> kFunctions = {"length", "min", "max",
                                                        "sum",    "avg", "stddev"};
constexpr std::array<std::string_view, 6> kComparisons = {"==", "!=", "<=", ">=", "<", ">"};

/// What the two languages share. A `take` that fails may have consumed some of the text.
class SelectorReader {
 public:
  explicit SelectorReader(std::string_view text) : text_(trim_spaces(text)) {}

  std::optional<JsonSelector> read_json_path() {
    // The dollar sign may be left out.
    if (!text_.take('$') && !text_.rest().starts_with('[') && !take_member()) return std::nullopt;
    while (!text_.at_end()) {
      if (!take_json_path_step()) return std::nullopt;
    }
    return std::move(selector_);
  }

  std::optional<JsonSelector> read_jq() {
    if (!text_.rest().starts_with('.')) return std::nullopt;
    while (!text_.at_end()) {
      if (!take_jq_step()) return std::nullopt;
      text_.take('?');
    }
    return std::move(selector_);
  }

 private:
  void add(JsonPath::Step step) {
    if (selector_.steps.empty()) {
      selector_.start.steps.push_back(std::move(step));
    } else {
      selector_.steps.emplace_back(JsonPath{.steps = {std::move(step)}});
    }
  }

  std::string_view take_until(std::string_view stops) {
    const std::string_view taken = text_.rest().substr(0, text_.rest().find_first_of(stops));
    text_.skip(taken.size());
    return taken;
  }

  void skip_spaces() {
    while (text_.take(' ')) continue;
  }

  bool take_closing(std::string_view closing) {
    skip_spaces();
    return text_.take_word(closing);
  }

  bool is_at_quote() const { return text_.rest().find_first_of("'\"") == 0; }

  std::optional<std::string> take_quoted() {
    const char quote = text_.rest().front();
    text_.skip(1);
    std::string text;
    while (!text_.take(quote)) {
      const bool is_escaped = text_.take('\\');
      if (text_.at_end()) return std::nullopt;
      const char next = text_.rest().front();
      if (is_escaped && next != quote && next != '\\') return std::nullopt;
      text += next;
      text_.skip(1);
    }
    return text;
  }

  bool take_quoted_key() {
    const std::optional<std::string> key = take_quoted();
    if (key) add(*key);
    return key.has_value();
  }

  std::optional<std::int64_t> take_integer() {
    const std::int64_t sign = text_.take('-') ? -1 : 1;
    return text_.take_number(1, 18).transform([sign](std::int64_t size) { return sign * size; });
  }

  /// What lies between square brackets: a key, an index, or a slice if those are allowed.
  bool take_subscript(bool takes_slices) {
    skip_spaces();
    if (is_at_quote()) return take_quoted_key();
    const std::optional<std::int64_t> index = take_integer();
    if (takes_slices && text_.take(':')) {
      selector_.steps.emplace_back(JsonSelector::Slice{.first = index, .end = take_integer()});
      return true;
    }
    if (index) add(*index);
    return index.has_value();
  }

  bool take_jq_step() {
    const bool has_dot = text_.take('.');
    if (text_.take('[')) return take_subscript(false) && take_closing("]");
    if (!has_dot) return false;
    if (text_.at_end()) return selector_.start.steps.empty();
    if (is_at_quote()) return take_quoted_key();
    const auto is_in_name = [](char c) { return is_ascii_letter(c) || is_digit(c) || c == '_'; };
    const std::string_view rest = text_.rest();
    const std::string name(rest.begin(), std::ranges::find_if_not(rest, is_in_name));
    text_.skip(name.size());
    add(name);
    return !name.empty();
  }

  bool take_json_path_step() {
    if (text_.take_word("..")) {
      // Each more would multiply the values found by the depth of the record.
      if (std::exchange(has_descended_, true)) return false;
      selector_.steps.emplace_back(JsonSelector::Descendants());
      return text_.take('[') ? take_bracketed() : take_member();
    }
    const bool has_dot = text_.take('.');
    if (text_.take('[')) return take_bracketed();
    return has_dot && take_member();
  }

  bool take_member() {
    const std::string_view name = take_until(".[( ");
    if (text_.take_word("()")) {
      selector_.function = name;
      return text_.at_end() && std::ranges::contains(kFunctions, name);
    }
    if (name == "*") {
      selector_.steps.emplace_back(JsonSelector::All());
    } else {
      add(std::string(name));
    }
    return !name.empty();
  }

  bool take_bracketed() {
    if (text_.take_word("?(")) return take_test() && take_closing(")]");
    if (!text_.take('*')) return take_subscript(true) && take_closing("]");
    selector_.steps.emplace_back(JsonSelector::All());
    return take_closing("]");
  }

  bool take_test() {
    skip_spaces();
    if (!text_.take('@')) return false;
    const std::optional<JsonSelector> within =
        SelectorReader("$" + std::string(take_until(" =!<>()"))).read_json_path();
    if (!within || !within->is_plain()) return false;
    JsonSelector::Test test = {.path = within->start};
    skip_spaces();
    for (const std::string_view comparison : kComparisons) {
      if (test.comparison.empty() && text_.take_word(comparison)) test.comparison = comparison;
    }
    if (!test.comparison.empty() && !take_constant(test.constant)) return false;
    selector_.steps.emplace_back(std::move(test));
    return true;
  }

  bool take_constant(std::string& packed) {
    skip_spaces();
    if (!is_at_quote()) {
      packed = pack_json(take_until(" )")).value_or("");
    } else if (const std::optional<std::string> text = take_quoted()) {
      NestedWriter(packed).add(*text);
    }
    return !packed.empty();
  }

  TextCursor text_;
  JsonSelector selector_;
  bool has_descended_ = false;
};

}  // namespace

JsonSelector JsonSelector::parse_json_path(std::string_view text) {
  if (std::optional<JsonSelector> selector = SelectorReader(text).read_json_path())
    return *std::move(selector);
  fail(ErrorKind::kUnsupported,
       "Ogham cannot follow the path \"{}\". It takes .key, ['key'], [0], [1:3], [*], ..key and "
       "[?(@.key == 1)], and at the end one of length(), min(), max(), sum(), avg() and stddev().",
       excerpt(text));
}

JsonSelector JsonSelector::parse_jq(std::string_view text) {
  if (std::optional<JsonSelector> selector = SelectorReader(text).read_jq())
    return *std::move(selector);
  fail(ErrorKind::kUnsupported,
       "Of jq, Ogham supports only paths such as .a.b[0] or .[\"a b\"], and not \"{}\". Use a "
       "field of type path, or a transform.",
       excerpt(text));
}

}  // namespace ogham
