#include "roles/middle_manager/log_keeper.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backends/storage/local_files.h"
#include "roles/task_log.h"

namespace ogham {

LogKeeper::LogKeeper(std::string folder, DeepStorage& storage)
    : folder_(std::move(folder)),
      storage_(storage),
      duty_("keeper of task logs", [this] { ship_closed_logs(); }) {
  make_folders(folder_);
  duty_.start_in_background();
}

std::string LogKeeper::open(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  open_.insert(name);
  return path_of(name);
}

void LogKeeper::close(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  open_.erase(name);
  duty_.wake();
}

std::optional<std::string> LogKeeper::read(const std::string& name, std::int64_t offset) {
  const std::scoped_lock lock(mutex_);
  if (!std::ranges::contains(list_folder(folder_), name)) return std::nullopt;
  return read_log(path_of(name), offset);
}

void LogKeeper::ship_closed_logs() {
  std::unique_lock lock(mutex_);
  for (const std::string& name : list_folder(folder_)) {
    if (open_.contains(name)) continue;
    lock.unlock();
    storage_.put(fmt::format("{}/{}", kTaskLogsFolder, name), path_of(name));
    lock.lock();
    remove_path(path_of(name));
  }
}

}  // namespace ogham
