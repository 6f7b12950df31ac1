#pragma once

#include <optional>
#include <string>

#include "backends/under_test.h"

namespace ogham {

inline std::optional<std::string> value_of(ResultCache& cache, const std::string& key) {
  return cache.get({&key, 1}).at(0);
}

/// Puts it until it can be read.
[[nodiscard]] inline bool keeps(ResultCache& cache, const std::string& key,
                                const std::string& value) {
  return eventually([&] {
    if (value_of(cache, key) == value) return true;
    cache.put(key, value);
    return false;
  });
}

}  // namespace ogham
