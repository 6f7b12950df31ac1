#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ogham {

/// A pattern of SQL's LIKE. Matching never goes back past a %, so it takes at most the length of
/// the text times that of the pattern. Immutable.
class LikePattern {
 public:
  /// `escape` is one character, or empty. Throws kInvalidInput.
  LikePattern(std::string_view pattern, std::string_view escape);

  bool matches(std::string_view text) const;

 private:
  /// What lies between two % signs: literal pieces, with one _ between each and the next.
  using Run = std::vector<std::string>;

  std::vector<Run> runs_;
};

}  // namespace ogham
