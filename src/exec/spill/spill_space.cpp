#include "exec/spill/spill_space.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number_text.h"
#include "base/wire.h"

namespace ogham {
namespace {

constexpr std::size_t kQueryBytesMin = std::size_t{1} << 20;

constexpr std::size_t kAmpleBytesMin = std::size_t{256} << 20;

// So much is held whatever the budget says, or an operator could be left to spill row by row.
constexpr std::size_t kHeldBytesMin = std::size_t{256} << 10;

[[noreturn]] void fail_to_write(const std::string& folder) {
  if (errno != ENOSPC && errno != EDQUOT) fail_io("spill to", folder);
  fail(ErrorKind::kResourceLimit,
       "This query has outgrown its memory, and the disk of {} is full. Make it smaller, or free "
       "some space.",
       folder);
}

File create_unnamed(const std::string& folder) {
  std::string path = folder + "/XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_to_write(folder);
  ::unlink(path.c_str());
  return {descriptor, std::move(path)};
}

std::size_t free_bytes_of(const MemoryBudget& budget) {
  return budget.limit_bytes() - budget.used_bytes();
}

}  // namespace

SpillSpace::SpillSpace(std::string folder, std::uint64_t bytes_max, const MemoryBudget& memory)
    : folder_(std::move(folder)), disk_(bytes_max, "server.spill_size"), memory_(memory) {}

SpillFile::SpillFile(SpillSpace& space)
    : space_(space), disk_(space.disk_), file_(create_unnamed(space.folder_)) {}

SpillFile::Extent SpillFile::write(const Batch& rows) {
  const std::string bytes = serialise(rows);
  std::unique_lock lock(mutex_);
  const Extent extent = {.offset = disk_.bytes(), .size = bytes.size()};
  if (!disk_.try_resize(extent.offset + extent.size)) {
    fail(ErrorKind::kResourceLimit,
         "This query has outgrown its memory, and what is left of the {} of disk that queries may "
         "spill to. Make it smaller, or raise server.spill_size.",
         format_bytes(space_.disk_.limit_bytes()));
  }
  lock.unlock();
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pwrite(file_.descriptor(), &bytes[done], bytes.size() - done,
                                   static_cast<off_t>(extent.offset + done));
    if (count < 0 && errno != EINTR) fail_to_write(space_.folder_);
    done += std::max<ssize_t>(count, 0);
  }
  return extent;
}

Batch SpillFile::read(Extent extent) const {
  std::string bytes(extent.size, '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pread(file_.descriptor(), &bytes[done], bytes.size() - done,
                                  static_cast<off_t>(extent.offset + done));
    if (count == 0) errno = EIO;
    if (count <= 0 && errno != EINTR) fail_io("read", file_.path());
    done += std::max<ssize_t>(count, 0);
  }
  return deserialise<Batch>(bytes);
}

bool can_spill(const QueryContext& context) {
  return context.spill != nullptr && context.memory.limit_bytes() >= kQueryBytesMin;
}

std::size_t free_memory_bytes(const QueryContext& context) {
  if (context.spill == nullptr) return free_bytes_of(context.memory);
  return std::min(free_bytes_of(context.memory), free_bytes_of(context.spill->memory()));
}

bool has_ample_memory(const QueryContext& context) {
  return free_memory_bytes(context) >= kAmpleBytesMin;
}

bool hold_or_spill(Reservation& memory, std::size_t bytes, const QueryContext& context) {
  if (!can_spill(context)) {
    memory.resize(bytes);
    return true;
  }
  const bool is_granted = memory.try_resize(bytes);
  return bytes <= kHeldBytesMin || (is_granted && bytes <= free_memory_bytes(context));
}

}  // namespace ogham
