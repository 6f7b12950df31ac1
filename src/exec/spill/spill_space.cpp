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

}  // namespace ogham
