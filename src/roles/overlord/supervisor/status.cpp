#include "roles/overlord/supervisor/status.h"

#include <algorithm>
#include <ranges>

#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/time_text.h"

namespace ogham {
namespace {

namespace json = boost::json;

using Offsets = std::map<TopicPartition, std::int64_t>;

Offsets offsets_of(const Positions& positions) {
  Offsets offsets;
  for (const auto& [part, offset] : positions) offsets[KafkaPart::named(part).partition] = offset;
  return offsets;
}

/// Druid names the topic only if there can be several.
json::object to_json(const Offsets& offsets, const SupervisorSpec& spec) {
  json::object listed;
  for (const auto& [partition, offset] : offsets) {
    listed[spec.is_pattern ? KafkaPart{.partition = partition}.label()
                           : fmt::to_string(partition.number)] = offset;
  }
  return listed;
}

Offsets lag_of(const Offsets& current, const Offsets& latest) {
  Offsets lag;
  for (const auto& [partition, offset] : current) {
    const auto end = latest.find(partition);
    if (end != latest.end()) lag[partition] = std::max<std::int64_t>(end->second - offset, 0);
  }
  return lag;
}

json::value time_or_null(Millis time) {
  return time == 0 ? json::value() : json::value(format_iso_time(time));
}

json::value text_or_null(std::string_view text) {
  return text.empty() ? json::value() : json::value(text);
}

json::object describe(const Lane& lane, const LaneTask& replica, const SupervisorSpec& spec,
                      const Offsets& latest) {
  const Offsets current = offsets_of(replica.last.positions);
  const Offsets start = lane.sequences.empty() ? current : offsets_of(lane.sequences.back().start);
  const Millis remaining = lane.spec.made_at + spec.task_duration - current_time();
  const bool reads = lane.open() != nullptr;
  return {{"id", replica.task.id},
          {"startingOffsets", to_json(start, spec)},
          {"startTime", time_or_null(replica.task.started_at)},
          {"remainingSeconds", reads ? std::max<Millis>(remaining, 0) / kMillisPerSecond : 0},
          {"type", reads ? "ACTIVE" : "PUBLISHING"},
          {"currentOffsets", to_json(current, spec)},
          {"lag", to_json(reads ? lag_of(current, latest) : Offsets(), spec)},
          {"trouble", text_or_null(replica.last.trouble)}};
}

void add_progress(json::object& payload, const Supervisor& supervisor, const SupervisorSpec& spec) {
  const std::shared_ptr<const TopicSurvey> found = supervisor.findings().survey;
  const TopicSurvey survey = found ? *found : TopicSurvey();
  const Positions published = supervisor.published_positions();
  const Offsets read = offsets_of(supervisor.current_positions(published));
  Offsets latest;
  Offsets current;
  for (const auto& [partition, facts] : survey.partitions) {
    const Watermarks& marks = facts.offsets;
    latest[partition] = marks.readable;
    current[partition] =
        spec.use_earliest_offset || !read.empty() ? marks.earliest : marks.readable;
    if (read.contains(partition)) current[partition] = read.at(partition);
  }

  json::array active;
  json::array publishing;
  for (const Lane& lane : supervisor.lanes() | std::views::values) {
    for (const LaneTask& replica : lane.replicas | std::views::values) {
      (lane.open() ? active : publishing).push_back(describe(lane, replica, spec, latest));
    }
  }
  const Offsets lag = lag_of(current, latest);
  const json::object progress = {
      {"dataSource", spec.schema.datasource},
      {"stream", spec.source},
      {"partitions", latest.size()},
      {"replicas", spec.replicas},
      {"durationSeconds", spec.task_duration / kMillisPerSecond},
      {"activeTasks", std::move(active)},
      {"publishingTasks", std::move(publishing)},
      {"latestOffsets", to_json(latest, spec)},
      {"currentOffsets", to_json(current, spec)},
      {"publishedOffsets", to_json(offsets_of(published), spec)},
      {"minimumLag", to_json(lag, spec)},
      {"aggregateLag", std::ranges::fold_left(lag | std::views::values, 0L, std::plus())},
      {"offsetsLastUpdated", time_or_null(survey.taken_at)},
      {"suspended", spec.suspended}};
  payload.insert(progress.begin(), progress.end());
}

template <typename Number>
json::object build_segments(const RowRates::Rates& values) {
  constexpr std::array kNames = {"processed", "processedWithError", "thrownAway", "unparseable",
                                 "processedBytes"};
  json::object named;
  for (const auto [name, value] : std::views::zip(kNames, values)) {
    named[name] = static_cast<Number>(value);
  }
  return named;
}

}  // namespace

SupervisorHealth health_of(const Supervisor& supervisor) {
  const auto health = [&](std::string_view state, std::string_view detail, bool healthy) {
    return SupervisorHealth{.id = supervisor.revision().id,
                            .state = std::string(state),
                            .detailed_state = std::string(detail),
                            .healthy = healthy};
  };
  if (const std::optional<SupervisorProblem> problem = supervisor.problem()) {
    return health(problem->state, problem->detailed_state, false);
  }
  if (supervisor.spec()->suspended) return health("SUSPENDED", "SUSPENDED", true);
  if (!supervisor.findings().survey) return health("RUNNING", "CONNECTING_TO_STREAM", true);
  return health("RUNNING", supervisor.lanes().empty() ? "CREATING_TASKS" : "RUNNING", true);
}

json::object status_json(const Supervisor& supervisor) {
  const SupervisorHealth health = health_of(supervisor);
  json::object payload = {{"id", health.id}};
  if (const SupervisorSpec* spec = supervisor.spec()) add_progress(payload, supervisor, *spec);
  payload["healthy"] = health.healthy;
  payload["state"] = health.state;
  payload["detailedState"] = health.detailed_state;
  payload["problem"] = text_or_null(supervisor.problem().value_or(SupervisorProblem()).message);
  json::array& errors = payload["recentErrors"].emplace_array();
  for (const auto& [time, message] : supervisor.recent_errors()) {
    errors.push_back({{"timestamp", format_iso_time(time)}, {"message", message}});
  }
  return {{"id", health.id},
          {"generationTime", format_iso_time(current_time())},
          {"payload", std::move(payload)}};
}

json::object stats_json(const Supervisor& supervisor) {
  json::object groups;
  for (const Lane& lane : supervisor.lanes() | std::views::values) {
    for (const auto& [id, replica] : lane.replicas) {
      json::object averages;
      for (const auto [minutes, rates] :
           std::views::zip(RowRates::kWindowMinutes, replica.rates.averages())) {
        averages[fmt::format("{}m", minutes)] = build_segments<double>(rates);
      }
      json::value& group = groups[fmt::to_string(lane.spec.group)];
      if (group.is_null()) group.emplace_object();
      json::object& task = group.as_object()[id].emplace_object();
      task["movingAverages"].emplace_object()["buildSegments"] = std::move(averages);
      task["totals"].emplace_object()["buildSegments"] =
          build_segments<std::uint64_t>(RowRates::values_of(replica.last.counts));
    }
  }
  return groups;
}

}  // namespace ogham
