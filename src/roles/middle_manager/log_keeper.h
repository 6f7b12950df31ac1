#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "backends/storage/deep_storage.h"
#include "roles/duty.h"

namespace ogham {

/// Keeps tasks' logs in a local folder, and moves each to deep storage once it is closed. That
/// happens in the background, and includes whatever a crash has left. Thread-safe.
class LogKeeper {
 public:
  LogKeeper(std::string folder, DeepStorage& storage);

  /// Returns the path to write to.
  std::string open(const std::string& name);
  void close(const std::string& name);

  /// Empty if the log is not here, or no longer.
  std::optional<std::string> read(const std::string& name, std::int64_t offset);

 private:
  void ship_closed_logs();
  std::string path_of(const std::string& name) const { return folder_ + "/" + name; }

  std::string folder_;
  DeepStorage& storage_;
  std::mutex mutex_;
  std::set<std::string> open_;
  Duty duty_;
};

}  // namespace ogham
