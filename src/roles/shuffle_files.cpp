#include "roles/shuffle_files.h"

#include <fmt/format.h>

#include "backends/storage/local_files.h"
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/wire.h"

namespace ogham {

std::string shuffle_prefix(std::string_view task_id) {
  return fmt::format("{}/{:016x}-", kShuffleFolder, hash_bytes(task_id));
}

void put_checked(DeepStorage& storage, const std::string& key, std::string_view bytes,
                 const std::string& scratch_folder) {
  const ScratchFolder scratch(scratch_folder);
  const std::string path = scratch.path() + "/message";
  File::create(path).write(serialise(hash_bytes(bytes)).append(bytes));
  storage.put(key, path);
}

std::string fetch_checked(DeepStorage& storage, const std::string& key,
                          const std::string& scratch_folder) {
  const ScratchFolder scratch(scratch_folder);
  const std::string path = scratch.path() + "/message";
  storage.fetch(key, path);
  const MappedFile file(path);
  const std::string_view checksum = file.bytes().substr(0, sizeof(std::uint64_t));
  const std::string_view bytes = file.bytes().substr(checksum.size());
  if (checksum != serialise(hash_bytes(bytes))) {
    fail(ErrorKind::kCorrupt, "The file {} in deep storage is damaged.", key);
  }
  return std::string(bytes);
}

}  // namespace ogham
