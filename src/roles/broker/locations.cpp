#include "roles/broker/locations.h"

#include <algorithm>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/error.h"
#include "base/stopwatch.h"

namespace ogham {
namespace {

constexpr Millis kPatienceMillis = 5 * kMillisPerSecond;
constexpr std::chrono::milliseconds kCancellationCheck{50};

}  // namespace

struct SegmentLocations::Map {
  std::vector<std::string> servers;
  boost::unordered_flat_map<SegmentId, std::size_t> server_of;
  boost::unordered_flat_map<SegmentId, std::string> failures;

  /// The server of each slice, up to the first that has none.
  std::vector<std::size_t> locate(const std::vector<SliceId>& slices) const {
    std::vector<std::size_t> found;
    found.reserve(slices.size());
    for (const SliceId& slice : slices) {
      const auto server = server_of.find(slice.segment);
      if (server == server_of.end()) break;
      found.push_back(server->second);
    }
    return found;
  }

  std::vector<Assignment> share_out(std::vector<SliceId> slices,
                                    const std::vector<std::size_t>& located) const {
    std::vector<Assignment> assignments(servers.size());
    for (std::size_t i = 0; i < slices.size(); ++i) {
      assignments[located[i]].slices.push_back(std::move(slices[i]));
    }
    for (std::size_t i = 0; i < servers.size(); ++i) assignments[i].server = servers[i];
    std::erase_if(assignments, [](const Assignment& one) { return one.slices.empty(); });
    return assignments;
  }
};

void SegmentLocations::update(const std::vector<SegmentPage>& served,
                              const std::vector<LoadFailures>& failures) {
  auto map = std::make_shared<Map>();
  for (const SegmentPage& page : served) {
    const std::string& server = page.address;
    if (!std::ranges::contains(map->servers, server)) map->servers.push_back(server);
    const auto number = std::ranges::find(map->servers, server) - map->servers.begin();
    for (const SegmentId& id : page.segments) map->server_of.emplace(id, number);
  }
  for (const LoadFailures& of_server : failures) {
    for (const LoadFailure& one : of_server.failures) map->failures[one.segment] = one.reason;
  }

  std::shared_ptr<const Map> replaced;  // Freed outside the lock.
  const std::scoped_lock lock(mutex_);
  replaced = std::exchange(map_, std::move(map));
  updated_.notify_all();
}

std::shared_ptr<const SegmentLocations::Map> SegmentLocations::current() {
  const std::scoped_lock lock(mutex_);
  return map_;
}

std::vector<SegmentLocations::Assignment> SegmentLocations::assign(
    std::vector<SliceId> slices, const Cancellation& cancellation) {
  for (const Stopwatch waited;; cancellation.check()) {
    const std::shared_ptr<const Map> map = current();
    const std::vector<std::size_t> located = map->locate(slices);
    if (located.size() == slices.size()) return map->share_out(std::move(slices), located);

    const SegmentId& missing = slices[located.size()].segment;
    const auto failure = map->failures.find(missing);
    if (failure != map->failures.end() || waited.millis() >= kPatienceMillis) {
      fail(ErrorKind::kUnavailable, "The query needs segment {}, which no server has loaded. {}",
           missing.to_string(),
           failure == map->failures.end() ? "Try again shortly." : failure->second);
    }
    std::unique_lock lock(mutex_);
    updated_.wait_for(lock, kCancellationCheck, [&] { return map_ != map; });
  }
}

}  // namespace ogham
