#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "base/time.h"
#include "net/http_client.h"

// Running a task from the command line.

namespace ogham {

constexpr Millis kProgressInterval = 100;

/// Replaces the line of progress on standard error, if that is a terminal. Empty text clears it.
void show_progress(std::string_view text);

/// As call_api, for a reply that is JSON.
boost::json::value call_for_json(HttpClient& client, const HttpCall& call);

/// Empty unless it is text.
std::string text_of(const boost::json::value& value);

class TaskReport {
 public:
  TaskReport(HttpClient& client, const std::string& task_path);

  /// From the payload of ingestionStatsAndErrors; 0 if it is absent.
  std::uint64_t number(std::string_view pointer) const;
  std::uint64_t rows(std::string_view kind) const;
  std::uint64_t stored() const { return rows("processed") + rows("processedWithError"); }
  std::uint64_t read() const { return stored() + rows("thrownAway") + rows("unparseable"); }
  std::span<const boost::json::value> problems() const;

  /// Null unless the task was a query that writes nothing.
  const boost::json::value* results() const { return find("/multiStageQuery/payload/results"); }

 private:
  const boost::json::value* find(std::string_view pointer) const;

  boost::json::value reports_;
};

/// Submits a task, shows its progress, and prints its bad rows. Throws if it fails, with a message
/// that starts with `failure`. Ctrl-C stops the task.
TaskReport run_task(HttpClient& client, const HttpCall& submission, std::string_view failure,
                    const std::function<std::string(const TaskReport&)>& describe_progress);

}  // namespace ogham
