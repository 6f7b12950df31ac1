#include "roles/peon/realtime/workshop.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "backends/storage/local_files.h"
#include "base/random_id.h"

namespace ogham {
namespace {

// Each thread of a merge holds a column in memory.
constexpr std::size_t kMergeThreadsMax = 4;

constexpr Millis kReliefPause = 50;

}  // namespace

ScratchFile::ScratchFile(const std::string& folder)
    : path_(fmt::format("{}/{}.segment", folder, random_id())) {
  make_folders(folder);
}

ScratchFile::~ScratchFile() {
  ::unlink(path_.c_str());
}

Workshop::Workshop(RealtimeHost::Resources given)
    : resources(std::move(given)), memory(resources.memory) {}

WorkerPool& Workshop::merge_pool() {
  std::call_once(pool_made_, [this] { merge_pool_.emplace(merge_threads()); });
  return *merge_pool_;
}

std::size_t Workshop::merge_threads() const {
  return std::clamp<std::size_t>(resources.pool.threads() / 2, 1, kMergeThreadsMax);
}

void Workshop::seek_relief() {
  if (!memory.is_pressed() || age_.millis() < next_relief_) return;
  next_relief_ = age_.millis() + kReliefPause;
  small_merges.wake_all();
}

// Those that hold less than half of their share are spared, since their files would be tiny.
bool Workshop::should_relieve(std::size_t node_bytes) const {
  return memory.is_pressed() && 2 * node_bytes * small_merges.size() >= memory.pressed_bytes();
}

RealtimeHost::RealtimeHost(Resources resources)
    : workshop_(std::make_unique<Workshop>(std::move(resources))) {}

RealtimeHost::~RealtimeHost() = default;

}  // namespace ogham
