#include "roles/historical/historical.h"

#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "roles/log.h"

namespace ogham {
namespace {

constexpr Millis kRetryLoadMillis = 5 * kMillisPerSecond;

}  // namespace

Historical::Historical(std::string name, SegmentCache cache, Notices notices, MemoryBudget& memory)
    : name_(std::move(name)),
      cache_(std::move(cache)),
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
  return runner_.run(std::move(request.fragment), slices, context);
}

void Historical::run_round() {
  forget_old_failures();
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

void Historical::load(const SegmentId& id, const StoredFile& file) {
  if (segments_.contains(id)) return;
  try {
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
