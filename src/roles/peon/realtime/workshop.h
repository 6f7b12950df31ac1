#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>

#include "ingest/live/piece.h"
#include "roles/peon/realtime/chore.h"
#include "roles/peon/realtime/realtime_node.h"

namespace ogham {

/// A name in the scratch folder. Whatever file has it is removed on destruction.
class ScratchFile {
 public:
  /// Creates the folder if need be. Throws kIo.
  explicit ScratchFile(const std::string& folder);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// The inside of a RealtimeHost. Thread-safe.
class Workshop {
 public:
  explicit Workshop(RealtimeHost::Resources given);

  /// Merges have threads of their own, as their tasks are too long for the pool that queries use.
  WorkerPool& merge_pool();
  std::size_t merge_threads() const;

  /// If memory is short, has every node see whether it should write pieces to disk.
  void seek_relief();
  /// Whether a node that holds so much in memory should.
  bool should_relieve(std::size_t node_bytes) const;

  const RealtimeHost::Resources resources;
  LiveMemory memory;

 private:
  std::once_flag pool_made_;
  std::optional<WorkerPool> merge_pool_;
  Stopwatch age_;
  std::atomic<Millis> next_relief_ = 0;

 public:
  // Work that takes long, or waits for a service, holds up only its own kind.
  ChoreQueue small_merges;
  ChoreQueue small_files;
  ChoreQueue large_files;
  ChoreQueue uploads;
  ChoreQueue calls;
};

}  // namespace ogham
