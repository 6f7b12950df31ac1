#include "roles/peon/kill_task.h"

#include <cstddef>
#include <string>
#include <variant>

#include <fmt/format.h>

namespace ogham {

void run_kill_task(const TaskContext& context) {
  KillProgress progress;
  std::size_t removed = 0;
  do {
    progress = std::get<KillProgress>(context.ask_overlord(KillSegments{progress.files}));
    for (const std::string& key : progress.keys) context.storage.remove(key);
    removed += progress.keys.size();
  } while (!progress.files.empty());
  context.log(fmt::format("Killed {} segment(s), and removed {} file(s).", progress.killed_segments,
                          removed));
}

}  // namespace ogham
