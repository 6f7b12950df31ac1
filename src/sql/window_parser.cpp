#include "sql/window_parser.h"

#include <utility>

#include "base/number_text.h"
#include "sql/errors.h"

namespace ogham {

std::shared_ptr<const ast::Window> WindowParser::over() {
  const TextPosition position = tokens_.peek().position;
  // A window that named itself would have no end.
  if (open_windows_ > 0) fail_at(position, "A window function cannot be used in a window.");
  Draft draft = tokens_.peek().is("(")
                    ? specification()
                    : Draft{.base = tokens_.expect_name("a window"), .position = position};
  return drafts_.emplace_back(std::move(draft)).window;
}

void WindowParser::definitions() {
  do {
    const TextPosition position = tokens_.peek().position;
    const std::string name = tokens_.expect_name("a name for the window");
    tokens_.expect("AS");
    const Draft draft = specification();
    resolve(draft);
    if (!named_.emplace(name, draft.window).second) {
      fail_at(position, "There is already a window named \"{}\".", name);
    }
  } while (tokens_.take(","));
}

void WindowParser::resolve_names() {
  for (const Draft& draft : std::exchange(drafts_, {})) resolve(draft);
  named_.clear();
}

void WindowParser::resolve(const Draft& draft) const {
  if (draft.base.empty()) return;
  const auto found = named_.find(draft.base);
  if (found == named_.end()) {
    fail_at(draft.position, "There is no window \"{}\". Define it after WINDOW.", draft.base);
  }
  const ast::Window& base = *found->second;
  ast::Window& window = *draft.window;
  const bool overrides = !window.partition_by.empty() || (window.frame && base.frame) ||
                         (!window.order_by.empty() && !base.order_by.empty());
  if (overrides) {
    fail_at(draft.position, "A window can only add to \"{}\" an order or a frame that it lacks.",
            draft.base);
  }
  window.partition_by = base.partition_by;
  if (window.order_by.empty()) window.order_by = base.order_by;
  if (!window.frame) window.frame = base.frame;
}

WindowParser::Draft WindowParser::specification() {
  const Nesting open(open_windows_, tokens_.peek().position);
  tokens_.expect("(");
  Draft draft = {.position = tokens_.peek().position};
  const Token& first = tokens_.peek();
  if (first.is_name() && !first.is("PARTITION") && !first.is("ROWS") && !first.is("RANGE")) {
    draft.base = tokens_.next().value();
  }
  ast::Window& window = *draft.window;
  if (tokens_.take("PARTITION")) {
    tokens_.expect("BY");
    do {
      const bool is_list = tokens_.at_list() && tokens_.take("(");
      window.partition_by.append_range(is_list ? expressions_.expressions()
                                               : std::vector{expressions_.expression()});
      if (is_list) tokens_.expect(")");
    } while (tokens_.take(","));
  }
  if (tokens_.take("ORDER")) window.order_by = expressions_.order_items();
  const bool counts_rows = tokens_.take("ROWS");
  if (counts_rows || tokens_.take("RANGE")) window.frame = frame(counts_rows);
  if (tokens_.peek().is("GROUPS") || tokens_.peek().is("EXCLUDE")) {
    refuse(tokens_.peek().position, "GROUPS and EXCLUDE in a window");
  }
  tokens_.expect(")");
  return draft;
}

WindowFrame WindowParser::frame(bool counts_rows) {
  const bool has_end = tokens_.take("BETWEEN");
  // A lone bound has the current row at its other side.
  if (!has_end && tokens_.peek(1).is("FOLLOWING")) {
    return {.counts_rows = counts_rows, .first = 0, .last = bound(counts_rows, "FOLLOWING")};
  }
  WindowFrame frame = {.counts_rows = counts_rows, .first = bound(counts_rows, "PRECEDING")};
  if (!has_end) return frame;
  tokens_.expect("AND");
  frame.last = bound(counts_rows, "FOLLOWING");
  return frame;
}

std::optional<std::int64_t> WindowParser::bound(bool counts_rows, std::string_view unbounded_side) {
  if (tokens_.take("UNBOUNDED")) {
    tokens_.expect(unbounded_side);
    return std::nullopt;
  }
  if (tokens_.take("CURRENT")) {
    tokens_.expect("ROW");
    return 0;
  }
  const Token& token = tokens_.peek();
  if (!counts_rows) refuse(token.position, "RANGE with a distance; use ROWS");
  const auto rows = token.kind == Token::Kind::kNumber ? parse_long(token.text) : std::nullopt;
  if (!rows) tokens_.fail_expected("UNBOUNDED, CURRENT ROW or a whole number");
  tokens_.next();
  if (tokens_.take("PRECEDING")) return -*rows;
  if (!tokens_.take("FOLLOWING")) tokens_.fail_expected("PRECEDING or FOLLOWING");
  return rows;
}

}  // namespace ogham
