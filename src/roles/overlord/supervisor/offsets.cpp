#include "roles/overlord/supervisor/offsets.h"

#include <algorithm>
#include <ranges>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/hash.h"

namespace ogham {
namespace {

/// The position of a partition, under whichever id.
Positions::const_iterator find_position(const Positions& positions,
                                        const TopicPartition& partition) {
  const std::string prefix = KafkaPart{.partition = partition}.name();
  const auto found = positions.lower_bound(prefix);
  return found != positions.end() && found->first.starts_with(prefix) ? found : positions.end();
}

std::string state_when_set_up(const SupervisorSpec& spec) {
  return boost::json::serialize(boost::json::object{{"version", 1}, {"source", spec.source}});
}

}  // namespace

// A partition keeps its group when others are added.
TaskGroups plan_groups(const TopicSurvey& survey, const SupervisorSpec& spec) {
  TaskGroups groups;
  for (const TopicPartition& partition : survey.partitions | std::views::keys) {
    const std::uint64_t first = spec.is_pattern ? hash_bytes(partition.topic) % spec.task_count : 0;
    groups[(first + partition.number) % spec.task_count].push_back(partition);
  }
  return groups;
}

bool are_current(const Positions& parts, std::span<const TopicPartition> partitions,
                 const TopicSurvey& survey) {
  return parts.size() == partitions.size() &&
         std::ranges::all_of(partitions, [&](const TopicPartition& partition) {
           const auto found = find_position(parts, partition);
           return found != parts.end() && !KafkaPart::named(found->first)
                                               .predates(survey.partitions.at(partition).topic_id);
         });
}

bool is_set_up(const StreamRecord& stream, const SupervisorSpec& spec) {
  return stream.datasource == spec.schema.datasource && stream.state == state_when_set_up(spec);
}

void set_up(StreamRecord& stream, const SupervisorSpec& spec, const TopicSurvey& survey) {
  if (stream.datasource != spec.schema.datasource) stream.positions.clear();
  stream.datasource = spec.schema.datasource;
  stream.state = state_when_set_up(spec);
  for (const auto& [partition, found] : survey.partitions) {
    if (find_position(stream.positions, partition) != stream.positions.end()) continue;
    stream.positions[KafkaPart{.partition = partition, .topic_id = found.topic_id}.name()] =
        spec.use_earliest_offset ? found.offsets.earliest : found.offsets.readable;
  }
}

void set_position(Positions& positions, const KafkaPart& part, std::int64_t offset) {
  const auto old = find_position(positions, part.partition);
  if (old != positions.end()) positions.erase(old);
  positions[part.name()] = offset;
}

std::string Obstacle::describe() const {
  const auto& [topic, number] = part.partition;
  if (topic_is_new) {
    return fmt::format(
        "Topic {} was deleted and made again, so offset {} of partition {} no longer means what "
        "it did.",
        topic, offset, number);
  }
  return fmt::format(
      "Offset {} of partition {} of topic {} is to be read next, but is out of range: Kafka has "
      "{} to {}.",
      offset, number, topic, available.earliest, available.end);
}

LaneStart plan_start(std::span<const TopicPartition> partitions, const Positions& reached,
                     const TopicSurvey& survey) {
  LaneStart start;
  for (const TopicPartition& partition : partitions) {
    const auto& [topic_id, available] = survey.partitions.at(partition);
    const auto known = find_position(reached, partition);
    if (known == reached.end()) {
      set_position(start.positions, {.partition = partition, .topic_id = topic_id},
                   available.earliest);
      continue;
    }
    start.positions.insert(*known);
    const KafkaPart part = KafkaPart::named(known->first);
    const std::int64_t offset = known->second;
    if (part.predates(topic_id) || offset < available.earliest || offset > available.end) {
      start.obstacles.push_back({.part = part,
                                 .offset = offset,
                                 .topic_is_new = part.predates(topic_id),
                                 .available = available});
    }
  }
  return start;
}

}  // namespace ogham
