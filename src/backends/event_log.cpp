#include "backends/event_log.h"

#include <filesystem>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include "backends/log.h"
#include "backends/storage/local_files.h"
#include "base/error.h"
#include "base/time_text.h"

namespace ogham {
namespace {

constexpr std::size_t kFileBytes = std::size_t{64} << 20;
constexpr std::size_t kFilesKept = 10;

std::shared_ptr<spdlog::sinks::sink> open_file(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  make_folders(folder);
  std::error_code not_ours;
  std::filesystem::permissions(folder, std::filesystem::perms::owner_all, not_ours);
  spdlog::file_event_handlers handlers;
  handlers.after_open = [](const std::string& /*name*/, std::FILE* file) {
    ::fcntl(::fileno(file), F_SETFD, FD_CLOEXEC);
  };
  try {
    return std::make_shared<spdlog::sinks::rotating_file_sink_mt>(path, kFileBytes, kFilesKept,
                                                                  false, handlers);
  } catch (const spdlog::spdlog_ex& error) {
    fail(ErrorKind::kIo, "{}.", error.what());
  }
}

}  // namespace

EventLog::EventLog(const std::string& path)
    : logger_(std::make_shared<spdlog::logger>("events", open_file(path))) {
  logger_->set_pattern("%v");
  logger_->flush_on(spdlog::level::info);
  logger_->set_error_handler([](const std::string& cause) { log_warning("{}.", cause); });
}

void EventLog::write(const boost::json::object& fields) const {
  boost::json::object line = {{"time", format_iso_time(current_time())}};
  line.insert(fields.begin(), fields.end());
  logger_->info(boost::json::serialize(line));
}

}  // namespace ogham
