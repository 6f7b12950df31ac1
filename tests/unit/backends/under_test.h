#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include <gmock/gmock.h>

#include "backends/cache/result_cache.h"
#include "backends/coordination/coordination.h"
#include "backends/metadata/sql_connection.h"
#include "backends/storage/deep_storage.h"
#include "backends/storage/local_files.h"
#include "base/error.h"
#include "base/stopwatch.h"

// The tests in this folder are the backends' contracts. They are linked twice: with embedded.cpp,
// and with tests/backends/real.cpp, which opens whichever real service pytest has started.

namespace ogham {

/// Each call stands for another process that uses the same backend.
template <typename Pointer>
using Opener = std::function<Pointer()>;

// Each of these makes a backend that holds nothing.
Opener<std::unique_ptr<SqlConnection>> new_database();
Opener<std::shared_ptr<Coordination>> new_coordination();
Opener<std::unique_ptr<DeepStorage>> new_deep_storage();
std::unique_ptr<ResultCache> new_cache();

/// A path that nothing has, in a folder that is removed when the program ends.
inline std::string new_path() {
  static const ScratchFolder kFolder(testing::TempDir());
  static std::atomic<int> count = 0;
  return kFolder.path() + "/" + std::to_string(++count);
}

inline auto throws(ErrorKind kind, const std::string& part = "") {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, kind),
                     testing::Property(&Error::what, testing::HasSubstr(part))));
}

/// Whether the condition comes true. kUnavailable counts as not yet.
[[nodiscard]] inline bool eventually(const std::function<bool()>& condition) {
  for (const Stopwatch waited; waited.millis() < kMillisPerMinute;) {
    try {
      if (condition()) return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnavailable) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return false;
}

inline std::string every_byte() {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  return bytes;
}

/// Bytes in which a piece that is moved or repeated shows.
inline std::string numbered_bytes(std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) bytes += std::to_string(bytes.size()) + std::string(1000, '\xFE');
  bytes.resize(size);
  return bytes;
}

}  // namespace ogham
