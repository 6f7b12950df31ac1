#include "backends/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "formats/row_problem.h"

namespace ogham {

void write_log(LogLevel level, fmt::string_view format, fmt::format_args args) {
  static spdlog::logger logger = [] {
    spdlog::logger made("ogham", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  logger.log(level == LogLevel::kInfo ? spdlog::level::info : spdlog::level::warn,
             excerpt(fmt::vformat(format, args), std::string::npos));
}

}  // namespace ogham
