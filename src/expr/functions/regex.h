#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "expr/expr.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace ogham {

/// The compiled form of a call's second argument: made once for each thread if that is a constant,
/// and otherwise whenever it differs from the row before. Each batch works on a copy.
template <typename Pattern>
class Compiled {
 public:
  using Compile = std::function<std::shared_ptr<const Pattern>(std::string_view)>;

  Compiled(const Expr& call, Compile compile) : compile_(std::move(compile)) {
    if (const auto* source = std::get_if<std::string>(&call.args[1].value)) {
      constant_ = std::make_shared<Constant>(*source);
      constant_for_this_thread();  // Refuses a bad pattern before any row is read.
    }
  }

  const Pattern& get(std::string_view source) {
    if (constant_) {
      if (pattern_ == nullptr) pattern_ = constant_for_this_thread();
    } else if (pattern_ == nullptr || source != source_) {
      pattern_ = compile_(source);
      source_ = source;
    }
    return *pattern_;
  }

 private:
  /// Threads that share one RE2 take its lock at every match, and slow each other down.
  struct Constant {
    std::string source;
    std::mutex mutex;
    std::map<std::thread::id, std::shared_ptr<const Pattern>> patterns;
  };

  std::shared_ptr<const Pattern> constant_for_this_thread() {
    const std::scoped_lock lock(constant_->mutex);
    std::shared_ptr<const Pattern>& pattern = constant_->patterns[std::this_thread::get_id()];
    if (pattern == nullptr) pattern = compile_(constant_->source);
    return pattern;
  }

  Compile compile_;
  std::shared_ptr<const Pattern> pattern_;
  std::string source_;
  std::shared_ptr<Constant> constant_;
};

/// Throws kInvalidInput or kResourceLimit.
std::shared_ptr<const re2::RE2> compile_regex(std::string_view source);

bool matches_whole(const re2::RE2& regex, std::string_view text);

/// The parts of `text` between matches, as Java splits: empty parts at the end are left out.
std::vector<std::string_view> split_at(const re2::RE2& regex, std::string_view text);

}  // namespace ogham
