#pragma once

#include <stdexcept>
#include <utility>

#include <arrow/memory_pool.h>
#include <arrow/result.h>
#include <fcntl.h>

#include "base/file.h"

// What the readers and the writer need to call Arrow.

namespace ogham::arrow_calls {

/// Its message goes into an Error, which also says what was being done.
inline void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <typename T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Arrow's own allocator would keep what it frees from the rest of the process.
inline arrow::MemoryPool* pool() {
  return arrow::system_memory_pool();
}

/// For Arrow to close.
inline int copy_descriptor(const File& file) {
  const int copy = ::fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0);
  if (copy < 0) fail_io("open", file.path());
  return copy;
}

}  // namespace ogham::arrow_calls
