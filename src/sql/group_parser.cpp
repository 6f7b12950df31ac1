#include "sql/group_parser.h"

#include <utility>

#include "sql/errors.h"

namespace ogham {
namespace {

using Set = std::vector<std::uint32_t>;
using Sets = std::vector<Set>;

constexpr std::size_t kSetsMax = 4096;

class GroupParser {
 public:
  GroupParser(TokenStream& tokens, ExpressionParser& expressions)
      : tokens_(tokens), expressions_(expressions) {}

  ast::GroupBy group_by() && {
    tokens_.expect("BY");
    Sets sets = {{}};
    do {
      sets = combined(std::move(sets), at_grouping_sets() ? grouping_sets() : element());
    } while (tokens_.take(","));
    return {.keys = std::move(keys_), .sets = sets.size() == 1 ? Sets() : std::move(sets)};
  }

 private:
  void check_count(std::size_t sets) const {
    if (sets <= kSetsMax) return;
    throw_at(tokens_.peek().position, ErrorKind::kResourceLimit,
             "GROUP BY has more than {} grouping sets.", fmt::make_format_args(kSetsMax));
  }

  /// Each of the first with each of the second.
  Sets combined(Sets firsts, const Sets& seconds) const {
    check_count(firsts.size() * seconds.size());
    Sets sets;
    for (Set& first : firsts) {
      for (const Set& second : seconds) {
        sets.emplace_back(&second == &seconds.back() ? std::exchange(first, {}) : first)
            .append_range(second);
      }
    }
    return sets;
  }

  bool at_grouping_sets() const {
    return tokens_.peek().is("GROUPING") && tokens_.peek(1).is("SETS");
  }

  Sets grouping_sets() {
    tokens_.next();
    tokens_.next();
    tokens_.expect("(");
    Sets sets;
    do {
      sets.append_range(element());
      check_count(sets.size());
    } while (tokens_.take(","));
    tokens_.expect(")");
    return sets;
  }

  Sets element() {
    const bool rolls_up = tokens_.peek(1).is("(") && tokens_.take("ROLLUP");
    if (!rolls_up && !(tokens_.peek(1).is("(") && tokens_.take("CUBE"))) return {unit()};
    tokens_.expect("(");
    Sets sets = {{}};
    do {
      const Set keys = unit();
      if (rolls_up) {
        sets.insert(sets.begin(), combined({sets.front()}, {keys}).front());
        check_count(sets.size());
      } else {
        sets = combined(std::move(sets), {keys, {}});
      }
    } while (tokens_.take(","));
    tokens_.expect(")");
    return sets;
  }

  /// One key, or any number in brackets.
  Set unit() {
    if (!tokens_.at_list()) return {key()};
    tokens_.next();
    Set set;
    if (tokens_.take(")")) return set;
    do {
      set.push_back(key());
    } while (tokens_.take(","));
    tokens_.expect(")");
    return set;
  }

  std::uint32_t key() {
    keys_.push_back(expressions_.expression());
    return keys_.size() - 1;
  }

  TokenStream& tokens_;
  ExpressionParser& expressions_;
  std::vector<ast::Node> keys_;
};

}  // namespace

ast::GroupBy parse_group_by(TokenStream& tokens, ExpressionParser& expressions) {
  return GroupParser(tokens, expressions).group_by();
}

}  // namespace ogham
