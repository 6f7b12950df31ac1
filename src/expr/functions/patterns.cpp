#include <memory>
#include <utility>

#include <re2/re2.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "expr/functions/families.h"
#include "expr/functions/like_pattern.h"
#include "expr/functions/per_row.h"
#include "expr/functions/regex.h"
#include "expr/functions/utf8.h"

namespace ogham {
namespace {

using Text = std::string_view;

auto prepare_like(const Expr& call) {
  const auto* escape = call.args.size() > 2 ? setting<std::string>(call, 2) : nullptr;
  Compiled<LikePattern> like(call, [escape = escape == nullptr ? "" : *escape](Text source) {
    return std::make_shared<const LikePattern>(source, escape);
  });
  return [like](Text text, Text source) mutable { return like.get(source).matches(text); };
}

/// Finds matches in turn, with their groups.
class Matcher {
 public:
  explicit Matcher(const Expr& call) : regex_(call, compile_regex) {}

  bool find(Text text, Text source, std::size_t from) {
    const RE2& regex = regex_.get(source);
    groups_.resize(regex.NumberOfCapturingGroups() + 1);
    // A group that took no part has no address, so the text must have one.
    return regex.Match(text.empty() ? "" : text, from, text.size(), RE2::UNANCHORED, groups_.data(),
                       static_cast<int>(groups_.size()));
  }

  std::optional<Text> group(std::int64_t number) const {
    if (number < 0 || number >= std::ssize(groups_)) {
      fail(ErrorKind::kInvalidInput, "The regular expression has no group {}: it has {}.", number,
           groups_.size() - 1);
    }
    return groups_[number].data() == nullptr ? std::nullopt : std::optional(groups_[number]);
  }

  /// Appends `replacement` as Java reads it: $1 is a group, and a backslash quotes what follows.
  void expand(Text replacement, std::string& out) const {
    for (TextCursor cursor(replacement); !cursor.at_end();) {
      if (cursor.rest().starts_with('$') && cursor.rest().size() > 1 &&
          is_digit(cursor.rest()[1])) {
        cursor.skip(1);
        const bool two_digits = TextCursor(cursor).take_number(1, 2) < std::ssize(groups_);
        out += group(*cursor.take_number(1, two_digits ? 2 : 1)).value_or("");
        check_text_size(static_cast<double>(out.size()));
        continue;
      }
      if (cursor.rest().size() > 1) cursor.take('\\');
      out += cursor.rest()[0];
      cursor.skip(1);
    }
  }

 private:
  Compiled<RE2> regex_;
  std::vector<Text> groups_;
};

std::string replace_matches(Matcher& matcher, Text text, Text source, Text replacement) {
  std::string replaced;
  std::size_t copied = 0;
  for (std::size_t from = 0; matcher.find(text, source, from);) {
    const Text match = *matcher.group(0);
    const std::size_t start = text.empty() ? 0 : match.data() - text.data();
    replaced += text.substr(copied, start - copied);
    matcher.expand(replacement, replaced);
    check_text_size(static_cast<double>(replaced.size()));
    copied = from = start + match.size();
    if (!match.empty()) continue;
    if (from == text.size()) break;
    from += first_character(text.substr(from)).size();
  }
  return replaced.append(text.substr(copied));
}

}  // namespace

void add_pattern_functions(FunctionRegistry& registry) {
  registry.add({
      .name = functions::kLike,
      .doc = "Whether text matches a pattern in which % is any text and _ is any one character.",
      .parameters = {{"text"},
                     {"pattern"},
                     {.name = "escape", .kind = Parameter::Kind::kSetting, .fallback = ""}},
      .overloads = {prepared(prepare_like)},
      .syntax = "LIKE",
  });
  registry.add({
      .name = "regexp_like",
      .doc = "Whether a regular expression matches anywhere in text.",
      .parameters = {{"text"}, {"pattern"}},
      .overloads = {prepared([](const Expr& call) {
        return [regex = Compiled<RE2>(call, compile_regex)](Text text, Text source) mutable {
          return RE2::PartialMatch(text, regex.get(source));
        };
      })},
      .sql = {"REGEXP_LIKE"},
  });
  registry.add({
      .name = "regexp_extract",
      .doc = "The first match of a regular expression, or a group of it; NULL if there is none.",
      .parameters = {{"text"},
                     {"pattern"},
                     {.name = "group", .type = kLongType, .fallback = std::int64_t{0}}},
      .overloads = {prepared([](const Expr& call) {
        return [matcher = Matcher(call)](Text text, Text source, std::int64_t group) mutable {
          return matcher.find(text, source, 0) ? matcher.group(group) : std::nullopt;
        };
      })},
      .sql = {"REGEXP_EXTRACT"},
  });
  registry.add({
      .name = "regexp_replace",
      .doc = "text with every match of a regular expression replaced. $1 stands for a group.",
      .parameters = {{"text"}, {"pattern"}, {"replacement"}},
      .overloads = {prepared([](const Expr& call) {
        return [matcher = Matcher(call)](Text text, Text source, Text replacement) mutable {
          return replace_matches(matcher, text, source, replacement);
        };
      })},
      .sql = {"REGEXP_REPLACE"},
  });
}

}  // namespace ogham
