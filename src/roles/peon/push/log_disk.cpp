#include "roles/peon/push/log_disk.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backends/storage/keys.h"
#include "backends/storage/local_files.h"
#include "base/error.h"
#include "base/file.h"
#include "base/number_text.h"
#include "base/random_id.h"
#include "ingest/log/log_file.h"

namespace ogham {
namespace {

constexpr std::string_view kLogSuffix = ".log";

std::string parent_of(const std::string& path) {
  return path.substr(0, path.rfind('/'));
}

void move_durably(const std::string& from, const std::string& to) {
  rename_file(from, to);
  sync_directory(parent_of(to));
}

std::string read_or_make_id(const std::string& root) {
  const std::string path = root + "/id";
  make_durable_folder(root);
  if (!std::ranges::contains(list_folder(root), "id")) {
    File draft = File::create(path + ".new");
    draft.write(random_id());
    draft.sync();
    move_durably(draft.path(), path);
  }
  std::string id(MappedFile(path).bytes());
  if (id.size() != random_id().size()) {
    fail(ErrorKind::kCorrupt,
         "{} is damaged. Restore it: GET /ogham/v1/ingest lists the id of each log's disk.", path);
  }
  return id;
}

}  // namespace

LogDisk::LogDisk(std::string root) : root_(std::move(root)), id_(read_or_make_id(root_)) {
  make_durable_folder(root_ + "/logs");
}

std::string LogDisk::folder_of(const LogPlace& place) const {
  return fmt::format("{}/logs/{}.{}", root_, path_part(place.datasource), place.log);
}

std::vector<std::string> LogDisk::folders() const {
  std::vector<std::string> folders = list_folder(root_ + "/logs");
  for (std::string& name : folders) name = fmt::format("{}/logs/{}", root_, name);
  return folders;
}

std::optional<std::string> LogDisk::set_aside(const std::string& folder) const {
  const auto has_any = [&](std::int64_t file) { return has_records(log_file_path(folder, file)); };
  if (std::ranges::none_of(log_file_numbers(folder), has_any)) {
    remove_path(folder);
    return std::nullopt;
  }
  std::string place = root_ + "/abandoned" + folder.substr(folder.rfind('/'));
  make_durable_folder(parent_of(place));
  move_durably(folder, place);
  return place;
}

void make_durable_folder(const std::string& path) {
  make_folders(path);
  sync_directory(parent_of(path));
}

std::string log_file_path(const std::string& folder, std::int64_t number) {
  return fmt::format("{}/{:012}{}", folder, number, kLogSuffix);
}

std::vector<std::int64_t> log_file_numbers(const std::string& folder) {
  std::vector<std::int64_t> numbers;
  for (const std::string& name : list_folder(folder)) {
    if (!name.ends_with(kLogSuffix)) continue;
    const auto number = parse_long(name.substr(0, name.size() - kLogSuffix.size()));
    if (number) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

bool has_records(const std::string& path) {
  try {
    return LogReader(path).next().has_value();
  } catch (const Error&) {
    return true;
  }
}

}  // namespace ogham
