#pragma once

#include <string>
#include <vector>

#include "backends/storage/deep_storage.h"
#include "base/cancellation.h"
#include "base/memory_budget.h"
#include "base/worker_pool.h"
#include "protocol/transport.h"
#include "roles/task_launcher.h"
#include "roles/uploads.h"

namespace ogham {

/// What a Peon works with. All of it outlives the Peons.
struct PeonResources {
  Transport& transport;
  DeepStorage& storage;
  Uploads& uploads;
  WorkerPool& pool;
  MemoryBudget& memory;
  std::string scratch_folder;
  std::vector<std::string> read_roots;
};

/// Runs each task's Peon as a thread of this process.
TaskLauncher thread_peons(PeonResources resources);

}  // namespace ogham
