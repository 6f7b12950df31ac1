#include "backends/log.h"

#include <atomic>

#include <boost/json/serialize.hpp>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "formats/excerpt.h"

namespace ogham {
namespace {

std::atomic<bool> writes_json = false;

spdlog::logger make_logger(const char* pattern) {
  spdlog::logger made("ogham", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  made.set_pattern(pattern, spdlog::pattern_time_type::utc);
  return made;
}

}  // namespace

void log_as_json() {
  writes_json = true;
}

void write_log(LogLevel level, fmt::string_view format, fmt::format_args args) {
  static spdlog::logger text_logger = make_logger("%Y-%m-%dT%H:%M:%S.%eZ %l: %v");
  static spdlog::logger json_logger =
      make_logger(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})");
  const auto severity = level == LogLevel::kInfo ? spdlog::level::info : spdlog::level::warn;
  const std::string message = excerpt(fmt::vformat(format, args), std::string::npos);
  if (writes_json) {
    json_logger.log(severity, boost::json::serialize(boost::json::string_view(message)));
  } else {
    text_logger.log(severity, message);
  }
}

}  // namespace ogham
