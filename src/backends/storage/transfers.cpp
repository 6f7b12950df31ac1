#include "backends/storage/transfers.h"

#include <chrono>
#include <cstdio>
#include <thread>

#include <fmt/format.h>

#include "base/error.h"
#include "base/random_id.h"
#include "base/stopwatch.h"

namespace ogham {

std::string incoming_key() {
  return fmt::format("{}/{}", kIncomingFolder, random_id());
}

void with_retries(const std::function<void()>& attempt) {
  const Stopwatch elapsed;
  for (const Millis pause : {50, 250, 700}) {
    try {
      attempt();
      return;
    } catch (const Error& error) {
      const bool is_brief = elapsed.millis() < kStorageSilenceTimeout;
      if (error.kind() != ErrorKind::kUnavailable || !is_brief) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(pause));
  }
  attempt();
}

void create_whole_file(const std::string& path, const std::function<void(File&)>& fill) {
  File file = File::create(path);
  try {
    fill(file);
  } catch (...) {
    std::remove(path.c_str());
    throw;
  }
}

}  // namespace ogham
