#include "expr/functions/like_pattern.h"

#include <span>

#include "base/error.h"
#include "expr/functions/utf8.h"
#include "vector/text_search.h"

namespace ogham {
namespace {

// Each of these removes from `text` what it matched, and whatever it passed over.

bool take_from_start(std::string_view& text, std::span<const std::string> pieces) {
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) {
      if (text.empty()) return false;
      text.remove_prefix(first_character(text).size());
    }
    if (!text.starts_with(pieces[i])) return false;
    text.remove_prefix(pieces[i].size());
  }
  return true;
}

bool take_from_end(std::string_view& text, std::span<const std::string> pieces) {
  for (std::size_t i = pieces.size(); i-- > 0;) {
    if (!text.ends_with(pieces[i])) return false;
    text.remove_suffix(pieces[i].size());
    if (i > 0) {
      if (text.empty()) return false;
      text.remove_suffix(last_character(text).size());
    }
  }
  return true;
}

bool take_first_occurrence(std::string_view& text, std::span<const std::string> pieces) {
  const std::string& lead = pieces.front();
  while (!text.empty()) {
    const std::size_t found = find_text(text, lead);
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found);
    if (std::string_view rest = text; take_from_start(rest, pieces)) {
      text = rest;
      return true;
    }
    text.remove_prefix(first_character(text).size());
  }
  return false;
}

}  // namespace

LikePattern::LikePattern(std::string_view pattern, std::string_view escape) : runs_{Run(1)} {
  if (!escape.empty() && first_character(escape) != escape) {
    fail(ErrorKind::kInvalidInput, "The ESCAPE of a LIKE must be one character, not '{}'.", escape);
  }
  bool escaped = false;
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::string_view character = first_character(rest);
    rest.remove_prefix(character.size());
    if (escaped || (character != escape && character != "%" && character != "_")) {
      runs_.back().back() += character;
      escaped = false;
    } else if (character == escape) {
      escaped = true;
    } else if (character == "_") {
      runs_.back().emplace_back();
    } else if (runs_.size() == 1 || runs_.back() != Run(1)) {  // %% is the same as %.
      runs_.emplace_back(1);
    }
  }
  if (escaped) {
    fail(ErrorKind::kInvalidInput,
         "The LIKE pattern '{}' ends with its escape character. Double it to match it.", pattern);
  }
}

bool LikePattern::matches(std::string_view text) const {
  if (!take_from_start(text, runs_.front())) return false;
  if (runs_.size() == 1) return text.empty();
  if (!take_from_end(text, runs_.back())) return false;
  for (std::size_t i = 1; i + 1 < runs_.size(); ++i) {
    if (!take_first_occurrence(text, runs_[i])) return false;
  }
  return true;
}

}  // namespace ogham
