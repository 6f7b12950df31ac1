#pragma once

#include <string>
#include <vector>

#include "backends/under_test.h"
#include "base/file.h"

namespace ogham {

inline void put_bytes(DeepStorage& storage, const std::string& key, std::string_view bytes) {
  const std::string path = new_path();
  File::create(path).write(bytes);
  storage.put(key, path);
  storage.sync({&key, 1});
  remove_path(path);
}

inline std::string fetch_bytes(DeepStorage& storage, const std::string& key) {
  const std::string path = new_path();
  storage.fetch(key, path);
  std::string bytes(MappedFile(path).bytes());
  remove_path(path);
  return bytes;
}

inline std::vector<std::string> keys_in(DeepStorage& storage, const std::string& folder) {
  std::vector<std::string> keys;
  for (const DeepStorage::Item& item : storage.list(folder)) keys.push_back(item.key);
  return keys;
}

}  // namespace ogham
