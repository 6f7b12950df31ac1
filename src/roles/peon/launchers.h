#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backends/storage/deep_storage.h"
#include "base/memory_budget.h"
#include "base/worker_pool.h"
#include "protocol/task_calls.h"
#include "roles/task_launcher.h"

// The two ways to run Peons.

namespace ogham {

/// Thread-safe.
using OverlordCaller = std::function<TaskActionReply(const TaskAction&)>;

class RealtimeHost;

/// What a Peon works with. All of it outlives the Peons.
struct PeonResources {
  OverlordCaller call_overlord;
  DeepStorage& storage;
  WorkerPool& pool;
  MemoryBudget& memory;
  std::vector<std::string> read_roots;
  /// For a streaming task. In a child process, the first call starts the server for its fragments.
  std::function<RealtimeHost&()> realtime;
};

/// Runs each Peon as a thread of this process.
TaskLauncher thread_peons(PeonResources resources);

/// From these a process makes its own PeonResources. A plain value.
struct PeonSettings {
  std::string storage;  // For a StorageOpener. It may hold secrets.
  std::size_t threads = 1;
  std::size_t memory_bytes = 0;
  std::vector<std::string> read_roots;
};

/// Runs each Peon as a child process, `ogham peon`, which dies with this one. It gets its settings
/// and calls the Overlord through a socket that is its standard input, and inherits nothing else
/// but its log.
TaskLauncher process_peons(OverlordCaller call_overlord, PeonSettings settings);

using StorageOpener = std::function<std::unique_ptr<DeepStorage>(std::string_view settings)>;

/// The life of such a child.
[[noreturn]] void run_peon_process(const StorageOpener& open_storage);

}  // namespace ogham
