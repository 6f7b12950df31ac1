#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "backends/storage/deep_storage.h"
#include "base/memory_budget.h"
#include "base/worker_pool.h"
#include "ingest/file_access.h"
#include "protocol/task_calls.h"
#include "roles/task_launcher.h"

// The two ways to run Peons.

namespace ogham {

class LiveBoard;
class RealtimeHost;
struct LiveNotice;

/// What a Peon works with. All of it outlives the Peons.
struct PeonResources {
  OverlordCaller call_overlord;
  DeepStorage& storage;
  WorkerPool& pool;
  MemoryBudget& memory;
  FileAccess access;
  /// For a streaming task. In a child process, the first call starts the server for its fragments.
  std::function<RealtimeHost&()> realtime;
};

/// Runs each Peon as a thread of this process.
TaskLauncher thread_peons(PeonResources resources);

/// From these a process makes its own PeonResources. A plain value.
struct PeonSettings {
  std::string config;  // For the PeonOpeners. It may hold secrets.
  std::size_t threads = 1;
  std::size_t memory_bytes = 0;
  FileAccess access;
};

/// Runs each Peon as a child process, `ogham peon`, which dies with this one. It gets its settings
/// and calls the Overlord through a socket that is its standard input, and inherits nothing else
/// but its log. What it serves goes to `announce`, which does not throw; when it exits, nothing.
TaskLauncher process_peons(OverlordCaller call_overlord,
                           std::function<void(const LiveNotice&)> announce, PeonSettings settings);

/// What a child makes from PeonSettings::config.
struct PeonOpeners {
  std::function<std::unique_ptr<DeepStorage>(std::string_view config)> open_storage;
  /// Answers fragments from the board for the rest of the process, and returns at which address.
  std::function<std::string(std::string_view config, LiveBoard&, WorkerPool&, MemoryBudget&)> serve;
};

/// The life of such a child.
[[noreturn]] void run_peon_process(const PeonOpeners& openers);

}  // namespace ogham
