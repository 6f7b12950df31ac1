#include "roles/announcer.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace ogham {
namespace {

constexpr std::size_t kSegmentsPerEntry = 1000;

}  // namespace

Announcer::Announcer(Notices notices, std::string server)
    : notices_(notices), server_(std::move(server)) {}

void Announcer::add(const SegmentId& id) {
  const auto roomy = std::ranges::find_if(
      entries_, [](const Entry& entry) { return entry.segments.size() < kSegmentsPerEntry; });
  Entry& entry = roomy == entries_.end() ? entries_.emplace_back() : *roomy;
  entry.segments.insert(id);
  entry.changed = true;
}

void Announcer::remove(const SegmentId& id) {
  for (Entry& entry : entries_) entry.changed |= entry.segments.erase(id) > 0;
}

void Announcer::flush() {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    Entry& entry = entries_[i];
    if (!entry.changed) continue;
    notices_.served().put(fmt::format("{}#{}", server_, i),
                          {.server = server_, .segments = {std::from_range, entry.segments}});
    entry.changed = false;
  }
}

}  // namespace ogham
