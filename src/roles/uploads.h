#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>

#include "backends/storage/deep_storage.h"
#include "base/file.h"

namespace ogham {

/// Files that clients have sent for a task to read. They lie in deep storage, where a Peon on any
/// machine can get them. Thread-safe.
class Uploads {
 public:
  /// Fills a buffer and returns the count, 0 at the end.
  using Source = std::function<std::size_t(char* buffer, std::size_t capacity)>;

  Uploads(DeepStorage& storage, std::string scratch_folder);

  /// Returns the new upload's id. Keeps nothing if `source` throws.
  std::string add(const Source& source);

  /// Throws kNotFound for an unknown id.
  File open(const std::string& id);

  void remove(const std::string& id);

  /// Removes the uploads that are a day old, except those `wanted`.
  void sweep(const std::set<std::string>& wanted);

 private:
  DeepStorage& storage_;
  std::string scratch_folder_;
};

}  // namespace ogham
