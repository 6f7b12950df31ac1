#include "roles/uploads.h"

#include <utility>
#include <vector>

#include <fmt/format.h>

#include "backends/storage/keys.h"
#include "backends/storage/local_files.h"
#include "base/error.h"
#include "base/random_id.h"

namespace ogham {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 20;

// Syncing gigabytes that are about to be deleted would slow every load. Instead an id ends with
// the size, which shows up a file that a power cut has shortened.
std::string size_suffix(const File& file) {
  return fmt::format("-{}", file.size());
}

}  // namespace

Uploads::Uploads(DeepStorage& storage, std::string scratch_folder)
    : storage_(storage), scratch_folder_(std::move(scratch_folder)) {}

std::string Uploads::add(const Source& source) {
  const ScratchFolder scratch(scratch_folder_);
  File file = File::create(scratch.path() + "/upload");
  std::vector<char> buffer(kBufferBytes);
  while (const std::size_t count = source(buffer.data(), buffer.size())) {
    file.write({buffer.data(), count});
  }
  std::string id = random_id() + size_suffix(file);
  storage_.put(upload_key(id), file.path());
  return id;
}

File Uploads::open(const std::string& id) {
  const ScratchFolder scratch(scratch_folder_);
  const std::string path = scratch.path() + "/upload";
  try {
    storage_.fetch(upload_key(id), path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    fail(ErrorKind::kNotFound,
         "There is no upload {}. An upload serves one task, within a day; send the file again.",
         id);
  }
  File file = File::open_for_reading(path);
  if (!id.ends_with(size_suffix(file))) {
    fail(ErrorKind::kCorrupt, "Upload {} was cut short by a crash. Send the file again.", id);
  }
  return file;
}

void Uploads::remove(const std::string& id) {
  storage_.remove(upload_key(id));
}

void Uploads::sweep(const std::set<std::string>& wanted) {
  std::set<std::string> wanted_keys;
  for (const std::string& id : wanted) wanted_keys.insert(upload_key(id));
  for (const DeepStorage::Item& item : storage_.list(std::string(kUploadsFolder))) {
    const bool stale = current_time() - item.modified > kMillisPerDay;
    if (stale && !wanted_keys.contains(item.key)) storage_.remove(item.key);
  }
}

}  // namespace ogham
