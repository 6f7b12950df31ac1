#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "expr/expr.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace ogham {

/// The compiled form of a call's second argument: made once if that is a constant, and otherwise
/// whenever it differs from the row before.
template <typename Pattern>
class Compiled {
 public:
  using Compile = std::function<std::shared_ptr<const Pattern>(std::string_view)>;

  Compiled(const Expr& call, Compile compile) : compile_(std::move(compile)) {
    if (const auto* source = std::get_if<std::string>(&call.args[1].value)) {
      pattern_ = compile_(*source);
      constant_ = true;
    }
  }

  const Pattern& get(std::string_view source) {
    if (!constant_ && (pattern_ == nullptr || source != source_)) {
      pattern_ = compile_(source);
      source_ = source;
    }
    return *pattern_;
  }

 private:
  Compile compile_;
  std::shared_ptr<const Pattern> pattern_;
  std::string source_;
  bool constant_ = false;
};

/// Throws kInvalidInput or kResourceLimit.
std::shared_ptr<const re2::RE2> compile_regex(std::string_view source);

bool matches_whole(const re2::RE2& regex, std::string_view text);

/// The parts of `text` between matches, as Java splits: empty parts at the end are left out.
std::vector<std::string_view> split_at(const re2::RE2& regex, std::string_view text);

}  // namespace ogham
