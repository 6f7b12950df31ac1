#include "roles/historical/historical.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "roles/log.h"

namespace ogham {
namespace {

constexpr Millis kRetryLoadMillis = 5 * kMillisPerSecond;
constexpr std::size_t kDefaultMappingsMax = 65'530;

}  // namespace

std::size_t mappable_segments() {
  std::size_t mappings = kDefaultMappingsMax;
  std::ifstream("/proc/sys/vm/max_map_count") >> mappings;
  return mappings / 4 * 3;
}

class Historical::WatchedStream final : public FragmentStream {
 public:
  WatchedStream(Historical& historical, std::unique_ptr<FragmentStream> stream)
      : historical_(historical), stream_(std::move(stream)) {}

  std::optional<Batch> next() override {
    try {
      return stream_->next();
    } catch (const Error& error) {
      historical_.note_damage(error);
      throw;
    }
  }

  FragmentStats stats() const override { return stream_->stats(); }

 private:
  Historical& historical_;
  std::unique_ptr<FragmentStream> stream_;
};

Historical::Historical(std::string name, SegmentCache cache, Notices notices, MemoryBudget& memory,
                       std::size_t segments_max)
    : name_(std::move(name)),
      cache_(std::move(cache)),
      segments_max_(segments_max),
      notices_(notices),
      announcer_(notices, name_),
      runner_(memory),
      duty_("Historical", [this] { run_round(); }, kRetryLoadMillis) {
  for (const auto& [id, segment] : cache_.open_all()) serve(id, segment);
  duty_.watch(notices_.load_queue(name_));
  duty_.start();
  notices_.historicals().put(name_, {.name = name_});
}

std::unique_ptr<FragmentStream> Historical::run(FragmentRequest request,
                                                const QueryContext& context) {
  std::vector<SegmentSlice> slices;
  slices.reserve(request.slices.size());
  {
    const std::shared_lock lock(segments_mutex_);
    for (const auto& [id, interval] : request.slices) {
      const auto found = segments_.find(id);
      if (found == segments_.end()) {
        fail(ErrorKind::kUnavailable, "{} no longer serves segment {}. Run the query again.", name_,
             id.to_string());
      }
      slices.push_back({.segment = found->second, .interval = interval});
    }
  }
  try {
    return std::make_unique<WatchedStream>(
        *this, runner_.run(std::move(request.fragment), slices, context));
  } catch (const Error& error) {
    note_damage(error);
    throw;
  }
}

void Historical::note_damage(const Error& error) {
  if (error.kind() != ErrorKind::kCorrupt) return;
  const std::scoped_lock lock(damage_mutex_);
  damage_.emplace(error.what());
  duty_.wake();
}

void Historical::run_round() {
  forget_old_failures();
  drop_damaged();
  const NoticeFolder<LoadOrder> queue = notices_.load_queue(name_);
  const std::vector<LoadOrder> orders = queue.list();
  for (const auto& [id, file] : orders) {
    if (file) {
      load(id, *file);
    } else {
      drop(id);
    }
  }
  announcer_.flush();
  for (const LoadOrder& order : orders) queue.remove(order.segment.to_string());
}

void Historical::drop_damaged() {
  std::set<std::string> errors;
  {
    const std::scoped_lock lock(damage_mutex_);
    errors.swap(damage_);
  }
  for (const std::string& error : errors) {
    const auto named = std::ranges::find_if(
        segments_, [&](const auto& entry) { return error.contains(cache_.path_of(entry.first)); });
    if (named == segments_.end()) continue;
    log_warning("Fetching a segment again: {}", error);
    const SegmentId id = named->first;  // Outlives the entry.
    drop(id);
  }
}

void Historical::load(const SegmentId& id, const StoredFile& file) {
  if (segments_.contains(id)) return;
  try {
    if (segments_.size() >= segments_max_) {
      fail(ErrorKind::kResourceLimit,
           "The server has its limit of {} segments. Choose a coarser segment granularity, or "
           "raise the system's vm.max_map_count and restart.",
           segments_max_);
    }
    serve(id, cache_.load(id, file));
  } catch (const Error& error) {
    log_warning("Cannot load segment {}: {}", id.to_string(), error.what());
    const std::string notice = fmt::format("{}#{}", name_, id.to_string());
    notices_.load_failures().put(notice, {.server = name_, .segment = id, .reason = error.what()});
    failures_[notice] = {};
  }
}

void Historical::serve(const SegmentId& id, const std::shared_ptr<const Segment>& segment) {
  const std::scoped_lock lock(segments_mutex_);
  segments_.emplace(id, segment);
  announcer_.add(id);
}

void Historical::drop(const SegmentId& id) {
  announcer_.remove(id);
  {
    const std::scoped_lock lock(segments_mutex_);
    segments_.erase(id);
  }
  cache_.remove(id);
}

void Historical::forget_old_failures() {
  std::erase_if(failures_, [this](const auto& failure) {
    const bool old = failure.second.millis() >= kRetryLoadMillis;
    if (old) notices_.load_failures().remove(failure.first);
    return old;
  });
}

}  // namespace ogham
