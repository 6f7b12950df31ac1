#include "roles/task_log.h"

#include <algorithm>
#include <tuple>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "backends/storage/keys.h"
#include "base/error.h"
#include "base/file.h"
#include "base/number_text.h"
#include "base/time_text.h"
#include "formats/excerpt.h"

namespace ogham {

std::string task_log_name(std::string_view task_id, std::string_view worker_run) {
  return fmt::format("{}.{}.log", path_part(task_id), path_part(worker_run.substr(0, 8)));
}

void append_to_log(const std::string& path, std::string_view sentence) {
  const std::string line =
      fmt::format("{} {}\n", format_iso_time(current_time()), excerpt(sentence, std::string::npos));
  const File log(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644), path);
  std::ignore = ::write(log.descriptor(), line.data(), line.size());
}

std::string read_log(const std::string& path, std::int64_t offset) {
  File log = File::open_for_reading(path);
  const auto size = static_cast<std::int64_t>(log.size());
  const std::int64_t first = std::clamp<std::int64_t>(offset < 0 ? size + offset : offset, 0, size);
  if (::lseek(log.descriptor(), first, SEEK_SET) < 0) fail_io("read", path);
  std::string text(size - first, '\0');
  text.resize(log.read(text.data(), text.size()));
  return text;
}

std::int64_t parse_log_offset(const std::optional<std::string>& given) {
  const std::optional<std::int64_t> offset = parse_long(given.value_or("0"));
  if (offset) return *offset;
  fail(ErrorKind::kInvalidInput,
       "offset must be a number of bytes, negative to count from the end.");
}

}  // namespace ogham
