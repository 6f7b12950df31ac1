#pragma once

#include <cstdint>
#include <string_view>

#include <fmt/base.h>

namespace ogham {

enum class LogLevel : std::uint8_t { kInfo, kWarning };

/// Makes each line a JSON object with a time, a level and a message.
void log_as_json();

void write_log(LogLevel level, fmt::string_view format, fmt::format_args args);

/// Writes one line to standard error. Control characters are escaped, so users' text is safe.
template <typename... Args>
void log_info(fmt::format_string<const Args&...> format, const Args&... args) {
  write_log(LogLevel::kInfo, format.get(), fmt::make_format_args(args...));
}

template <typename... Args>
void log_warning(fmt::format_string<const Args&...> format, const Args&... args) {
  write_log(LogLevel::kWarning, format.get(), fmt::make_format_args(args...));
}

}  // namespace ogham
