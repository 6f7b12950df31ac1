#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// A task's log is a text file on its worker, and afterwards in deep storage.

namespace ogham {

constexpr std::string_view kTaskLogsFolder = "task-logs";

/// The name of a task's log, on its worker and in kTaskLogsFolder of deep storage.
std::string task_log_name(std::string_view task_id, std::string_view worker_run);

/// Adds a line, with the time. Any thread or process may. A log that cannot be written fails
/// nothing.
void append_to_log(const std::string& path, std::string_view sentence);

/// From byte `offset` on, or the last bytes if that is negative. Throws kIo.
std::string read_log(const std::string& path, std::int64_t offset);

/// The `offset` parameter of a request for a log. Throws kInvalidInput.
std::int64_t parse_log_offset(const std::optional<std::string>& given);

constexpr std::string_view kLogType = "text/plain; charset=utf-8";

}  // namespace ogham
