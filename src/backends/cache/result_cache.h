#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"

namespace ogham {

/// Keeps values for a while under keys of any length and any bytes. It returns what was put or
/// nothing: an outage or damage is a miss, never an error or a long wait. Thread-safe.
class ResultCache {
 public:
  virtual ~ResultCache() = default;

  /// An element for each key.
  virtual std::vector<std::optional<std::string>> get(std::span<const std::string> keys) = 0;

  /// May return before the value can be read, and may ignore it.
  virtual void put(std::string key, std::string value) = 0;
};

/// Forgets what was used longest ago.
std::unique_ptr<ResultCache> make_memory_cache(std::size_t capacity_bytes);

struct MemcachedOptions {
  std::vector<std::string> hosts;  // Each like "cache1:11211".
  Millis timeout = 100;
  Millis expiry = 7 * kMillisPerDay;
};

/// Connects when it is used.
std::unique_ptr<ResultCache> open_memcached(const MemcachedOptions& options);

}  // namespace ogham
