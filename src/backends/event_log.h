#pragma once

#include <memory>
#include <string>

#include <boost/json/fwd.hpp>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace ogham {

/// A file of JSON lines. At 64 MiB it is set aside under a number, and the last ten such are kept.
/// A line that cannot be written is reported in the ordinary log. Thread-safe.
class EventLog {
 public:
  /// Only the server's own user may read its folder. Throws kIo.
  explicit EventLog(const std::string& path);

  /// Writes the time, and then the fields. Text must be valid UTF-8.
  void write(const boost::json::object& fields) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace ogham
