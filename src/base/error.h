#pragma once

#include <cstdint>
#include <optional>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fmt/base.h>

namespace ogham {

/// Whose problem an error is. The numbers travel between roles, so new kinds go last.
enum class ErrorKind : std::uint8_t {
  kInvalidInput,
  kNotFound,
  kConflict,
  kForbidden,
  kUnsupported,
  kResourceLimit,  // This request is too large; repeating it will not help.
  kCapacity,       // The server is busy; repeating the request may help.
  kTimeout,
  kCancelled,
  kUnavailable,
  kIo,
  kCorrupt,
  kInternal,  // A bug in Ogham.
};

/// A place in a user's text. Both count from 1, and columns count characters.
struct TextPosition {
  int line = 1;
  int column = 1;

  bool operator==(const TextPosition&) const = default;
};

/// Ends a request or a task. The message says what happened and what to do next.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::optional<TextPosition> position = {})
      : std::runtime_error(message), kind_(kind), position_(position) {}

  ErrorKind kind() const { return kind_; }
  const std::optional<TextPosition>& position() const { return position_; }

 private:
  ErrorKind kind_;
  std::optional<TextPosition> position_;
};

[[noreturn]] void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args args);

/// Throws an Error with a formatted message.
template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<const Args&...> format,
                       const Args&... args) {
  throw_formatted(kind, format.get(), fmt::make_format_args(args...));
}

/// A message without its full stop, to be part of another.
constexpr std::string_view as_clause(std::string_view message) {
  return message.ends_with('.') ? message.substr(0, message.size() - 1) : message;
}

/// Throws kInternal. For Ogham's own bugs: no input may reach it.
[[noreturn]] void fail_internal(std::string_view what,
                                std::source_location where = std::source_location::current());

/// An assertion that stays on in release builds and ends only the request at hand.
inline void ensure(bool condition, std::string_view what,
                   std::source_location where = std::source_location::current()) {
  if (!condition) [[unlikely]] {
    fail_internal(what, where);
  }
}

}  // namespace ogham
