#include "protocol/lookup_shelf.h"

#include <algorithm>
#include <utility>

namespace ogham {

LookupShelf::Taken LookupShelf::take(std::span<const SentLookup> wanted) {
  Taken taken;
  for (const auto& [digest, rows] : wanted) {
    std::shared_ptr<const Lookup> lookup = Lookup::find(digest);
    if (!lookup && rows) lookup = Lookup::make(*rows);
    if (lookup) {
      taken.held.push_back(std::move(lookup));
    } else {
      taken.lacking.digests.push_back(digest);
    }
  }
  if (!taken.held.empty()) keep(taken.held);
  return taken;
}

void LookupShelf::keep(std::span<const std::shared_ptr<const Lookup>> used) {
  const std::scoped_lock lock(mutex_);
  kept_.remove_if([&](const auto& lookup) { return std::ranges::contains(used, lookup); });
  kept_.prepend_range(used);
  std::size_t bytes = 0;
  for (const auto& lookup : kept_) bytes += lookup->memory_bytes();
  while (bytes > bytes_max_ && kept_.size() > used.size()) {
    bytes -= kept_.back()->memory_bytes();
    kept_.pop_back();
  }
}

}  // namespace ogham
