#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/error.h"

namespace ogham {

constexpr std::string_view kTaskAdvice =
    "A statement that writes, or that reads EXTERN, runs as a task. Send it to "
    "/druid/v2/sql/task, or use `ogham sql`.";

/// Throws an Error that carries its place in the query, and names it in its message too.
[[noreturn]] void throw_at(TextPosition position, ErrorKind kind, fmt::string_view format,
                           fmt::format_args args);

/// Throws kInvalidInput.
template <typename... Args>
[[noreturn]] void fail_at(TextPosition position, fmt::format_string<const Args&...> format,
                          const Args&... args) {
  throw_at(position, ErrorKind::kInvalidInput, format.get(), fmt::make_format_args(args...));
}

/// Throws kUnsupported, for SQL that Druid has and Ogham lacks.
[[noreturn]] void refuse(TextPosition position, std::string_view feature);

/// Throws kResourceLimit if `depth` is more than anything in a query may nest.
void check_depth(TextPosition position, int depth);

/// Throws kResourceLimit if a statement may not have so many tables, joins, subqueries and windows.
void check_table_count(TextPosition position, int count);

/// Throws `error` again, at `position` unless it has a place already.
[[noreturn]] void rethrow_at(TextPosition position, const Error& error);

/// Runs code that knows nothing of the query's text, and gives its errors a place.
template <typename Body>
auto located(TextPosition position, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    rethrow_at(position, error);
  }
}

/// Counts one level of recursion for as long as it lives.
class Nesting {
 public:
  Nesting(int& depth, TextPosition position) : depth_(depth) { check_depth(position, ++depth_); }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  int& depth_;
};

/// " Did you mean "x"?" for the candidate nearest to a misspelt name, or nothing if none is near.
std::string suggestion(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace ogham
