#include "roles/overlord/compactor.h"

#include <algorithm>
#include <span>
#include <vector>

#include <boost/json.hpp>
#include <fmt/format.h>

#include "backends/log.h"
#include "base/time_text.h"
#include "roles/overlord/overlord.h"

namespace ogham {
namespace {

namespace json = boost::json;

// These are stored.
constexpr std::string_view kConfigKind = "compaction";
constexpr std::string_view kLimitsKind = "compaction-slots";
constexpr const char* kLimitsName = "cluster";

constexpr int kDoublingsMax = 10;

void add_totals(json::object& status, std::string_view state,
                std::span<const CompactionPolicy::Work> works) {
  std::uint64_t bytes = 0;
  std::uint64_t segments = 0;
  for (const CompactionPolicy::Work& work : works) {
    bytes += work.bytes;
    segments += work.segments;
  }
  status[fmt::format("bytes{}", state)] = bytes;
  status[fmt::format("segmentCount{}", state)] = segments;
  status[fmt::format("intervalCount{}", state)] = works.size();
}

}  // namespace

Compactor::Compactor(const Epoch& epoch, MetadataStore& metadata, Notices notices,
                     Overlord& overlord, const Upkeep& upkeep)
    : epoch_(epoch),
      metadata_(metadata),
      notices_(notices),
      overlord_(overlord),
      upkeep_(upkeep),
      duty_("compactor", [this] { run_round(); }, upkeep.compaction_period) {}

void Compactor::start() {
  if (upkeep_.compaction_period > 0) duty_.start_in_background();
}

std::map<std::string, std::string> Compactor::configs() {
  return metadata_.settings(kConfigKind);
}

void Compactor::configure(const std::string& datasource,
                          const std::optional<std::string>& config_json) {
  if (config_json) {
    const CompactionPolicy checked(datasource, *config_json);
    metadata_.save_setting(epoch_, kConfigKind, datasource, *config_json);
  } else {
    metadata_.remove_setting(epoch_, kConfigKind, datasource);
  }
  wake();
}

Compactor::SlotLimits Compactor::slot_limits() {
  const std::string text = metadata_.settings(kLimitsKind)[kLimitsName];
  if (text.empty()) return {};
  const json::value stored = json::parse(text);
  return {.ratio = stored.at("ratio").to_number<double>(), .max = stored.at("max").as_int64()};
}

void Compactor::limit_slots(const SlotLimits& limits) {
  metadata_.save_setting(
      epoch_, kLimitsKind, kLimitsName,
      json::serialize(json::object{{"ratio", limits.ratio}, {"max", limits.max}}));
  wake();
}

void Compactor::survey(const auto& look) {
  const std::scoped_lock lock(mutex_);
  used_.refresh(metadata_);
  std::map<std::string, std::string> stored = configs();
  for (const auto& [datasource, segments] : used_.datasources()) {
    std::optional<CompactionPolicy> policy;
    CompactionPolicy::Survey survey;
    const auto publications = LifecycleStore(metadata_).publications(datasource);
    try {
      policy.emplace(datasource, stored[datasource]);
      survey = policy->survey(segments, publications, current_time(), upkeep_.compaction_delay);
    } catch (const Error& error) {
      log_warning("The compaction config of {} cannot be used: {}", datasource, error.what());
      continue;
    }
    look(datasource, *policy, survey);
  }
}

std::map<std::string, json::object> Compactor::statuses() {
  std::map<std::string, json::object> statuses;
  survey([&](const std::string& datasource, const CompactionPolicy& policy,
             const CompactionPolicy::Survey& survey) {
    const bool runs = upkeep_.compaction_period > 0 && !policy.is_suspended();
    json::object& status = statuses[datasource];
    status = {{"dataSource", datasource}, {"scheduleStatus", runs ? "RUNNING" : "NOT_ENABLED"}};
    add_totals(status, "AwaitingCompaction", survey.awaiting);
    add_totals(status, "Compacted", survey.compacted);
    add_totals(status, "Skipped", survey.skipped);
    for (const CompactionPolicy::Work& work : survey.awaiting) {
      const Attempt attempt = next_attempt(work);
      if (attempt.last_error.empty()) continue;
      status["message"] =
          fmt::format("{} is tried again from {}. It failed: {}", format_interval(work.interval),
                      format_iso_time(attempt.not_before), attempt.last_error);
      break;
    }
  });
  return statuses;
}

void Compactor::run_round() {
  std::int64_t spare = spare_slots();
  if (spare <= 0) return;
  const std::vector<ActiveTask> tasks = overlord_.active_tasks();
  survey([&](const std::string& datasource, const CompactionPolicy& policy,
             const CompactionPolicy::Survey& survey) {
    if (policy.is_suspended()) return;
    for (const CompactionPolicy::Work& work : survey.awaiting) {
      if (spare <= 0) return;
      const Lock lock = {.datasource = datasource, .intervals = {work.interval}};
      const auto is_in_way = [&](const ActiveTask& task) {
        return task.has_own_lock() && locks_conflict(task.lock, lock);
      };
      if (std::ranges::any_of(tasks, is_in_way)) continue;
      const Attempt attempt = next_attempt(work);
      if (attempt.not_before > current_time()) continue;
      overlord_.submit(policy.task_json(work.interval, attempt.id));
      --spare;
    }
  });
}

// It leaves a slot free, unless there is only one. Even so it makes way for a task that lacks one.
std::int64_t Compactor::spare_slots() {
  std::int64_t slots = 0;
  for (const WorkerNotice& worker : worker_notices(notices_).list()) {
    if (worker.enabled) slots += worker.slots;
  }
  const SlotLimits limits = slot_limits();
  const auto share = static_cast<std::int64_t>(limits.ratio * static_cast<double>(slots));
  std::int64_t allowed = std::min(std::max<std::int64_t>(share, 1), limits.max);
  std::int64_t free = slots > 1 ? slots - 1 : slots;
  for (const ActiveTask& task : overlord_.active_tasks()) {
    if (task.lane) continue;
    --free;
    if (is_automatic_compaction(task.record.id)) --allowed;
  }
  return std::min(allowed, free);
}

// The pause doubles with each task that has left the chunk as it was.
Compactor::Attempt Compactor::next_attempt(const CompactionPolicy::Work& work) {
  Attempt attempt;
  for (int number = 0;; ++number) {
    attempt.id = fmt::format("{}_{}", work.id_stem, number);
    try {
      const TaskRecord earlier = metadata_.task(attempt.id);
      attempt.last_error = earlier.error;
      attempt.not_before = (earlier.ended() ? earlier.ended_at : current_time()) +
                           (kMillisPerMinute << std::min(number, kDoublingsMax));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
      return attempt;
    }
  }
}

}  // namespace ogham
