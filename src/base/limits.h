#pragma once

#include <cstdint>

#include "base/time.h"

namespace ogham {

/// How large an input may be: the section [limits] of the configuration. An error for going past
/// one names its key.
struct Limits {
  std::uint32_t connections = 2000;
  std::uint64_t header_bytes = 64 << 10;
  std::uint64_t body_bytes = 128 << 20;
  Millis header_timeout = 30 * kMillisPerSecond;
  Millis silence_timeout = 120 * kMillisPerSecond;

  std::uint32_t json_depth = 1000;
  std::uint32_t expression_depth = 500;
  std::uint64_t sql_bytes = 16 << 20;
  std::uint32_t in_list_items = 1'000'000;
  std::uint64_t regex_bytes = 64 << 10;
  std::uint32_t time_buckets = 2'000'000;

  std::uint64_t record_bytes = 64 << 20;
  std::uint32_t columns = 20'000;
  std::uint64_t name_bytes = 1024;
  std::uint32_t cell_values = 1'000'000;
  std::uint32_t decompression_ratio = 10'000;
  std::uint64_t decompression_window_bytes = 128 << 20;
  std::uint32_t task_chunks = 100'000;
  std::uint32_t redirects = 5;
};

/// Those of this process.
const Limits& limits();

/// Only before any thread starts that could read them.
void set_limits(const Limits& chosen);

}  // namespace ogham
