#include "roles/historical/segment_loader.h"

#include <algorithm>
#include <expected>
#include <fstream>
#include <ranges>
#include <utility>

#include "backends/log.h"
#include "base/random_id.h"
#include "net/error_reply.h"

namespace ogham {
namespace {

constexpr Millis kRetryLoadMillis = 2 * kMillisPerSecond;
constexpr std::size_t kDefaultMappingsMax = 65'530;
constexpr std::size_t kDownloadsAtOnce = 4;
constexpr std::size_t kFailuresMax = 200;  // They are one entry of coordination.

// A round loads about this much, so that what is loaded is soon announced and urgent orders
// overtake the rest.
constexpr std::size_t kRoundSegments = 64;
constexpr std::uint64_t kRoundBytes = std::uint64_t{256} << 20;

}  // namespace

std::uint64_t mappable_segments() {
  std::uint64_t mappings = kDefaultMappingsMax;
  std::ifstream("/proc/sys/vm/max_map_count") >> mappings;
  return mappings / 4 * 3;
}

SegmentLoader::SegmentLoader(HistoricalOptions options, SegmentCache cache, Notices notices,
                             ServedSegments& served)
    : cache_(std::move(cache)),
      notices_(notices),
      served_(served),
      notice_{.address = std::move(options.address),
              .run = random_id(),
              .tier = std::move(options.tier),
              .priority = options.priority,
              .capacity_bytes = options.capacity_bytes,
              .capacity_segments = options.capacity_segments},
      announcer_(notices, notice_.address, notice_.run),
      downloaders_(kDownloadsAtOnce),
      duty_("Historical", [this] { run_round(); }) {
  open_cache();
  announce();
  duty_.watch(notices_.load_queues(notice_.address));
  duty_.start_in_background();
}

SegmentLoader::~SegmentLoader() {
  duty_.stop();
  notices_.historicals().remove(notice_.address);
  notices_.load_failures().remove(notice_.address);
}

// If the limits have been lowered, the earliest rows go.
void SegmentLoader::open_cache() {
  std::vector<SegmentId> cached = cache_.list();
  std::ranges::sort(cached, std::greater(), &SegmentId::interval);
  for (const SegmentId& id : cached) {
    try {
      const CachedSegment segment = cache_.open(id);
      if (has_room_for(segment.size_bytes, 1)) {
        serve(id, segment);
        continue;
      }
    } catch (const Error& error) {
      log_warning("Fetching a segment again: {}", error.what());
    }
    cache_.remove(id);
  }
}

void SegmentLoader::note_damage(const Error& error) {
  if (error.kind() != ErrorKind::kCorrupt) return;
  const std::scoped_lock lock(damage_mutex_);
  damage_.emplace(error.what());
  duty_.wake();
}

void SegmentLoader::run_round() {
  std::erase_if(failures_,
                [](const auto& entry) { return entry.second.age.millis() >= kRetryLoadMillis; });
  drop_damaged();
  announce();

  std::vector<LoadOrder> loads;
  std::uint64_t bytes = 0;
  for (LoadOrder& order : read_orders()) {
    if (!order.file) {
      drop(order.segment);
    } else if (sizes_.contains(order.segment) || failures_.contains(order.segment) ||
               failures_.size() >= kFailuresMax) {
      continue;
    } else if (loads.size() >= kRoundSegments ||
               (bytes >= kRoundBytes && loads.size() >= kDownloadsAtOnce)) {
      duty_.wake();
    } else if (has_room_for(bytes + order.file->size_bytes, loads.size() + 1)) {
      bytes += order.file->size_bytes;
      loads.push_back(std::move(order));
    } else {
      note_failure(order.segment, {ErrorKind::kCapacity, "Its Historical is full."});
    }
  }
  announce();
  load(loads);
  announce();
  if (!failures_.empty()) duty_.wake_within(kRetryLoadMillis / 4);
}

// With no Coordinator there are no orders; and those of one that has been succeeded are ignored.
std::vector<LoadOrder> SegmentLoader::read_orders() {
  std::vector<LoadQueue> queues = notices_.load_queues(notice_.address).list();
  const auto latest = std::ranges::max_element(queues, {}, &LoadQueue::epoch);
  if (latest == queues.end() || latest->epoch < notice_.coordinator_epoch) return {};
  notice_.coordinator_epoch = latest->epoch;
  if (latest->run != notice_.run) return {};
  return std::move(latest->orders);
}

void SegmentLoader::drop_damaged() {
  std::set<std::string> errors;
  {
    const std::scoped_lock lock(damage_mutex_);
    errors.swap(damage_);
  }
  for (const std::string& error : errors) {
    const auto named = std::ranges::find_if(
        sizes_, [&](const auto& entry) { return error.contains(cache_.path_of(entry.first)); });
    if (named == sizes_.end()) continue;
    log_warning("Fetching a segment again: {}", error);
    const SegmentId id = named->first;  // Outlives the entry.
    drop(id);
  }
}

void SegmentLoader::load(std::span<const LoadOrder> orders) {
  std::vector<std::expected<CachedSegment, Error>> outcomes(orders.size());
  downloaders_.run(orders.size(), [&](std::size_t index, std::size_t /*worker*/) {
    try {
      outcomes[index] = cache_.load(orders[index].segment, *orders[index].file);
    } catch (const std::exception& exception) {
      outcomes[index] = std::unexpected(as_error(exception));
    }
  });
  for (auto [order, outcome] : std::views::zip(orders, outcomes)) {
    if (outcome) {
      serve(order.segment, *outcome);
    } else {
      note_failure(order.segment, outcome.error());
    }
  }
}

bool SegmentLoader::has_room_for(std::uint64_t bytes, std::size_t segments) const {
  return notice_.used_bytes + bytes <= notice_.capacity_bytes &&
         sizes_.size() + segments <= notice_.capacity_segments;
}

void SegmentLoader::note_failure(const SegmentId& id, const Error& error) {
  log_warning("Cannot load segment {}: {}", id.to_string(), error.what());
  const bool passing =
      error.kind() == ErrorKind::kUnavailable || error.kind() == ErrorKind::kCapacity;
  failures_[id] = {.notice = {.segment = id, .lasting = !passing, .reason = error.what()}};
}

void SegmentLoader::serve(const SegmentId& id, const CachedSegment& segment) {
  served_.add(id, segment.segment);
  sizes_[id] = segment.size_bytes;
  notice_.used_bytes += segment.size_bytes;
  announcer_.add(id);
}

void SegmentLoader::drop(const SegmentId& id) {
  const auto found = sizes_.find(id);
  if (found == sizes_.end()) return;
  notice_.used_bytes -= found->second;
  sizes_.erase(found);
  announcer_.remove(id);
  served_.remove(id);
  cache_.remove(id);
}

void SegmentLoader::announce() {
  notice_.page_revisions = announcer_.flush();
  notices_.historicals().put(notice_.address, notice_);
  LoadFailures report = {.address = notice_.address};
  for (const auto& [id, failure] : failures_) report.failures.push_back(failure.notice);
  notices_.load_failures().put(notice_.address, report);
}

}  // namespace ogham
