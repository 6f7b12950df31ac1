#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "backends/log.h"
#include "base/error.h"
#include "base/random_id.h"
#include "roles/overlord/supervisor/supervisor.h"

// How a supervisor chooses, checks and resets the offsets at which its lanes start.

namespace ogham {

void Supervisor::begin_lanes(const TopicSurvey& survey, const TaskGroups& groups) {
  TaskGroups unread = groups;
  std::erase_if(unread, [&](const auto& group) { return is_being_read(group.second); });
  if (unread.empty() && !groups.empty()) return;

  // In this order, a sequence that is published in between is seen twice rather than not at all.
  stale_ = true;
  load_sequences();
  std::optional<StreamRecord> stream = StreamStore(context_.metadata).find_stream(stream_);
  const bool all_published = std::ranges::all_of(
      lanes_ | std::views::values, [](const Lane& lane) { return lane.sequences.empty(); });
  if (!stream || !is_set_up(*stream, *spec_)) {
    if (!all_published) return;
    rewrite_stream([&](StreamRecord& stored) { set_up(stored, *spec_, survey); });
    context_.wake();
    return;
  }
  if (draining_ && !all_published) return;

  const Positions reached = reached_positions(stream->positions);
  std::vector<Obstacle> obstacles;
  for (const auto& [group, partitions] : unread) {
    const LaneStart start = plan_start(partitions, reached, survey);
    obstacles.append_range(start.obstacles);
    if (start.obstacles.empty() && !draining_ && !is_backing_off(group)) {
      begin_lane(group, start.positions);
    }
  }
  confront(obstacles, survey);
}

bool Supervisor::is_being_read(std::span<const TopicPartition> partitions) const {
  for (const Lane& lane : lanes_ | std::views::values) {
    if (lane.open() == nullptr) continue;
    for (const std::string& part : lane.open()->start | std::views::keys) {
      if (std::ranges::binary_search(partitions, KafkaPart::named(part).partition)) return true;
    }
  }
  return false;
}

Positions Supervisor::reached_positions(Positions published) const {
  Positions reached = std::move(published);
  for (const Lane& lane : lanes_ | std::views::values) {
    for (const SequenceRecord& sequence : lane.sequences) {
      for (const auto& [part, end] : sequence.end) reached[part] = std::max(reached[part], end);
    }
  }
  return reached;
}

Positions Supervisor::published_positions() const {
  return StreamStore(context_.metadata).find_stream(stream_).value_or(StreamRecord()).positions;
}

Positions Supervisor::current_positions(Positions published) const {
  Positions current = reached_positions(std::move(published));
  for (const Lane& lane : lanes_ | std::views::values) {
    if (lane.open() == nullptr) continue;
    for (const auto& [part, front] : lane.front()) current[part] = std::max(current[part], front);
  }
  return current;
}

void Supervisor::begin_lane(std::uint32_t group, const Positions& start) {
  const std::string name = random_id();
  write([&](StreamStore& store) {
    store.begin_sequence(context_.epoch, {.stream = stream_, .lane = name, .start = start});
  });
  Lane& lane = lanes_.at(name);
  lane.spec = {.name = name,
               .supervisor = revision_.id,
               .revision = revision_.number,
               .group = group,
               .made_at = current_time()};
  add_replicas(lane);
}

void Supervisor::confront(const std::vector<Obstacle>& obstacles, const TopicSurvey& survey) {
  Positions doubted;
  for (const Obstacle& obstacle : obstacles) doubted[obstacle.part.name()] = obstacle.offset;
  if (doubted.empty()) {
    halt_.clear();
    doubt_ = {};
    if (std::exchange(draining_, false)) context_.wake();
    return;
  }
  // Tasks read on between surveys, so only one that began after they stopped can tell.
  if (doubted != doubt_.positions) doubt_ = {.positions = doubted, .survey = surveyor_->refresh()};
  if (survey.number < doubt_.survey) return;

  const auto new_topic = std::ranges::find(obstacles, true, &Obstacle::topic_is_new);
  if (spec_->resets_offsets && new_topic == obstacles.end()) {
    // Changing an offset abandons all that is unpublished, which Kafka may have deleted too.
    if (std::exchange(draining_, true)) skip(obstacles);
    context_.wake();
    return;
  }
  draining_ = false;
  halt_ = fmt::format(
      "{} Records may have been lost. To go on from offsets of your choice, POST to this "
      "supervisor's resetOffsets; to start afresh, POST to its reset.",
      (new_topic == obstacles.end() ? obstacles.front() : *new_topic).describe());
}

void Supervisor::skip(const std::vector<Obstacle>& obstacles) {
  const auto target_of = [&](const Obstacle& obstacle) {
    return spec_->use_earliest_offset ? obstacle.available.earliest : obstacle.available.readable;
  };
  std::vector<RejectedRow> reports;
  reports.reserve(obstacles.size());
  for (const Obstacle& obstacle : obstacles) {
    reports.push_back({.part = obstacle.part.label(),
                       .position = obstacle.offset,
                       .seen_at = current_time(),
                       .fate = RejectedRow::Fate::kThrownAway,
                       .cause = fmt::format("{} resetOffsetAutomatically has moved it to {}.",
                                            obstacle.describe(), target_of(obstacle))});
  }
  // First, so that no crash leaves a skip unreported.
  StreamStore(context_.metadata).add_rejected_rows(context_.epoch, stream_, reports);
  rewrite_stream([&](StreamRecord& stream) {
    for (const Obstacle& obstacle : obstacles) {
      set_position(stream.positions, obstacle.part, target_of(obstacle));
    }
  });
  for (RejectedRow& report : reports) note_error(std::move(report.cause));
  setbacks_.clear();
}

void Supervisor::rewrite_stream(const std::function<void(StreamRecord&)>& edit) {
  write([&](StreamStore& store) {
    store.add_stream(context_.epoch, stream_, spec_->schema.datasource, "");
    store.rewrite_stream(context_.epoch, stream_, edit);
  });
}

void Supervisor::reset() {
  restart([](StreamRecord& stream) {
    stream.positions.clear();
    stream.state.clear();
  });
  log_warning("Supervisor {} has forgotten its offsets, on request.", revision_.id);
}

void Supervisor::reset_offsets(const std::map<TopicPartition, std::int64_t>& offsets) {
  const auto [survey, error] = surveyor_ ? surveyor_->findings() : findings_;
  if (!survey) {
    fail(ErrorKind::kUnavailable, "The supervisor has not yet heard from Kafka. Try again. {}",
         error);
  }
  for (const TopicPartition& partition : offsets | std::views::keys) {
    if (survey->partitions.contains(partition)) continue;
    fail(ErrorKind::kInvalidInput, "The supervisor does not read partition {} of topic {}.",
         partition.number, partition.topic);
  }
  restart([&](StreamRecord& stream) {
    if (stream.datasource != spec_->schema.datasource) set_up(stream, *spec_, *survey);
    for (const auto& [partition, offset] : offsets) {
      const std::string& topic_id = survey->partitions.at(partition).topic_id;
      set_position(stream.positions, {.partition = partition, .topic_id = topic_id}, offset);
    }
  });
  log_warning("Supervisor {} has new offsets for {} partition(s), on request.", revision_.id,
              offsets.size());
}

void Supervisor::restart(const std::function<void(StreamRecord&)>& edit) {
  if (!spec_) fail(ErrorKind::kInvalidInput, "{}", spec_error_);
  context_.wake();
  stale_ = true;
  load_sequences();
  for (Lane& lane : lanes_ | std::views::values) {
    if (lane.sequences.empty()) continue;  // It is only handing off.
    dismiss(
        lane, [](const LaneTask&) { return true; },
        "The supervisor's offsets were reset, so what the task had not published was dropped.");
  }
  abandon_orphans();
  rewrite_stream(edit);
  first_trusted_survey_ = surveyor_->refresh();
  setbacks_.clear();
  halt_.clear();
}

}  // namespace ogham
