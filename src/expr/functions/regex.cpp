#include "expr/functions/regex.h"

#include <re2/re2.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/number_text.h"

namespace ogham {

std::shared_ptr<const RE2> compile_regex(std::string_view source) {
  if (source.size() > limits().regex_bytes) {
    fail(ErrorKind::kResourceLimit,
         "A regular expression may be at most {} long (limits.regex_size).",
         format_bytes(limits().regex_bytes));
  }
  auto regex = std::make_shared<const RE2>(source, RE2::Quiet);
  if (!regex->ok()) {
    fail(ErrorKind::kInvalidInput,
         "The regular expression '{}' is not valid: {}. Patterns use RE2's syntax, which has no "
         "look-around and no back-references.",
         source, regex->error());
  }
  return regex;
}

bool matches_whole(const RE2& regex, std::string_view text) {
  return RE2::FullMatch(text, regex);
}

std::vector<std::string_view> split_at(const RE2& regex, std::string_view text) {
  const auto after_character = [text](std::size_t at) {
    do ++at;
    while (at < text.size() && (text[at] & 0xC0) == 0x80);
    return at;
  };
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  std::string_view match;
  for (std::size_t from = 0;
       from < text.size() && regex.Match(text, from, text.size(), RE2::UNANCHORED, &match, 1);) {
    const auto at = static_cast<std::size_t>(match.begin() - text.begin());
    if (at > 0 || !match.empty()) parts.push_back(text.substr(start, at - start));
    start = at + match.size();
    from = match.empty() ? after_character(at) : start;
  }
  parts.push_back(text.substr(start));
  while (!text.empty() && !parts.empty() && parts.back().empty()) parts.pop_back();
  return parts;
}

}  // namespace ogham
