#pragma once

#include "base/cancellation.h"
#include "roles/peon/launchers.h"
#include "roles/peon/task_context.h"

namespace ogham {

/// Reads as one replica of a lane until the supervisor ends that, and returns once all of its rows
/// have been handed off. If Kafka will give no more, it publishes what it has and then throws.
void run_kafka_task(const TaskBrief& brief, const TaskContext& context,
                    const PeonResources& resources, const Cancellation& cancellation);

}  // namespace ogham
