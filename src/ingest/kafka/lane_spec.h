#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace ogham {

constexpr std::string_view kKafkaTaskType = "index_kafka";

/// What the replicas of a lane share. A lane is one task group for one taskDuration. A plain value.
struct LaneSpec {
  std::string name;
  std::string supervisor;
  std::int64_t revision = 0;  // Of the supervisor's spec.
  std::uint32_t group = 0;
  Millis made_at = 0;
};

/// What is stored and shown as the spec of a Kafka task. It holds no secret.
std::string kafka_task_json(std::string_view task_id, const LaneSpec& lane,
                            std::string_view supervisor_json);

LaneSpec lane_of_task(std::string_view task_json);

}  // namespace ogham
