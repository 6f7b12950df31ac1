#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "backends/metadata/stream_records.h"
#include "ingest/kafka/parts.h"
#include "roles/overlord/supervisor/surveyor.h"

// Which partitions a task group reads and from where, as pure functions.

namespace ogham {

/// The partitions of each group that has any, ascending.
using TaskGroups = std::map<std::uint32_t, std::vector<TopicPartition>>;

TaskGroups plan_groups(const TopicSurvey& survey, const SupervisorSpec& spec);

/// Whether `parts` are just these partitions, in their topics as they now are.
bool are_current(const Positions& parts, std::span<const TopicPartition> partitions,
                 const TopicSurvey& survey);

/// Whether the stream has its first offsets in the spec's topics.
bool is_set_up(const StreamRecord& stream, const SupervisorSpec& spec);
/// Gives it those. A partition that appears later is read from its beginning.
void set_up(StreamRecord& stream, const SupervisorSpec& spec, const TopicSurvey& survey);

/// Replaces the position of a partition, whatever the id of its topic was.
void set_position(Positions& positions, const KafkaPart& part, std::int64_t offset);

/// A position that cannot be read.
struct Obstacle {
  KafkaPart part;
  std::int64_t offset = 0;
  bool topic_is_new = false;
  Watermarks available;

  /// What has happened, as a sentence.
  std::string describe() const;
};

struct LaneStart {
  Positions positions;
  std::vector<Obstacle> obstacles;
};

/// `reached` are the ends of the stream's latest sequences.
LaneStart plan_start(std::span<const TopicPartition> partitions, const Positions& reached,
                     const TopicSurvey& survey);

}  // namespace ogham
