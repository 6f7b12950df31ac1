#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>

#include "base/file.h"
#include "base/memory_budget.h"
#include "exec/query_context.h"
#include "vector/batch.h"

namespace ogham {

/// The disk on which a process's queries put what outgrows their memory. Thread-safe.
class SpillSpace {
 public:
  /// The folder exists. `memory` is the process's, and outlives this.
  SpillSpace(std::string folder, std::uint64_t bytes_max, const MemoryBudget& memory);

  const MemoryBudget& memory() const { return memory_; }

 private:
  friend class SpillFile;

  std::string folder_;
  MemoryBudget disk_;
  const MemoryBudget& memory_;
};

/// Batches on disk. The file has no name, so its space returns however the process ends.
/// Thread-safe.
class SpillFile {
 public:
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  explicit SpillFile(SpillSpace& space);

  /// Throws kResourceLimit if the space or its disk is full.
  Extent write(const Batch& rows);
  /// In flat vectors, or lists of flat values.
  Batch read(Extent extent) const;

 private:
  SpillSpace& space_;
  std::mutex mutex_;
  Reservation disk_;
  File file_;
};

}  // namespace ogham
