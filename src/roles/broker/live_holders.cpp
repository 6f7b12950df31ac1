#include "roles/broker/live_holders.h"

#include <algorithm>
#include <utility>

#include "base/time.h"

namespace ogham {
namespace {

constexpr Millis kRememberedMillis = kMillisPerHour;

}  // namespace

bool LiveHolders::update(const std::map<SequenceId, std::vector<std::uint32_t>>& announced,
                         std::uint64_t revision) {
  for (const auto& [sequence, servers] : announced) {
    std::vector<Holder>& holders = holders_[sequence];
    for (const std::uint32_t server : servers) {
      if (!std::ranges::contains(holders, server, &Holder::server))
        holders.push_back({.server = server});
    }
  }
  bool any_vanished = false;
  for (auto& [sequence, holders] : holders_) {
    const auto now = announced.find(sequence);
    for (Holder& holder : holders) {
      const bool is_here =
          now != announced.end() && std::ranges::contains(now->second, holder.server);
      if (!std::exchange(holder.announced, is_here) || is_here) continue;
      holder.vanished_at = revision;
      holder.gone_for = {};
      any_vanished = true;
    }
    std::erase_if(holders, [](const Holder& holder) {
      return !holder.announced && holder.gone_for.millis() > kRememberedMillis;
    });
  }
  std::erase_if(holders_, [](const auto& entry) { return entry.second.empty(); });
  return any_vanished;
}

std::span<const LiveHolders::Holder> LiveHolders::of(SequenceId sequence) const {
  const auto found = holders_.find(sequence);
  if (found == holders_.end()) return {};
  return found->second;
}

}  // namespace ogham
