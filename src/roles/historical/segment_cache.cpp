#include "roles/historical/segment_cache.h"

#include <optional>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/storage/keys.h"
#include "backends/storage/local_files.h"
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/number_text.h"
#include "base/random_id.h"

namespace ogham {
namespace {

constexpr std::string_view kSuffix = ".ogham";
constexpr std::string_view kPartialSuffix = ".partial";
// Holds the datasource's name, which that of its folder may have cut short.
constexpr std::string_view kNameFile = "datasource";

std::optional<SegmentId> parse_file_name(const std::string& datasource, std::string_view name) {
  if (!name.ends_with(kSuffix)) return std::nullopt;
  name.remove_suffix(kSuffix.size());
  std::vector<std::int64_t> numbers;
  for (const auto part : std::views::split(name, '_')) {
    const std::optional<std::int64_t> number = parse_long(std::string_view(part));
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  if (numbers.size() != 4) return std::nullopt;
  return SegmentId{.datasource = datasource,
                   .interval = {.start = numbers[0], .end = numbers[1]},
                   .version = numbers[2],
                   .partition = static_cast<std::uint32_t>(numbers[3])};
}

std::string read_name(const std::string& folder) {
  const std::string path = fmt::format("{}/{}", folder, kNameFile);
  return ::access(path.c_str(), R_OK) == 0 ? std::string(MappedFile(path).bytes()) : "";
}

bool is_intact(const std::string& path, const StoredFile& expected) {
  if (::access(path.c_str(), R_OK) != 0) return false;
  const MappedFile file(path);
  return file.bytes().size() == expected.size_bytes && hash_bytes(file.bytes()) == expected.hash;
}

/// Other threads may be reading the name, or writing the same one.
void write_name(const std::string& folder, const std::string& datasource) {
  make_folders(folder);
  const std::string partial = fmt::format("{}/{}{}", folder, random_id(), kPartialSuffix);
  File::create(partial).write(datasource);
  rename_file(partial, fmt::format("{}/{}", folder, kNameFile));
}

/// A link into deep storage is durable already.
void sync_copy(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || status.st_nlink == 1)
    File::open_for_reading(path).sync();
}

}  // namespace

SegmentCache::SegmentCache(std::string folder, DeepStorage& storage)
    : folder_(std::move(folder)), storage_(storage) {}

std::string SegmentCache::folder_of(const std::string& datasource) const {
  return fmt::format("{}/{}", folder_, path_part(datasource));
}

std::string SegmentCache::path_of(const SegmentId& id) const {
  return fmt::format("{}/{}_{}_{}_{}{}", folder_of(id.datasource), id.interval.start,
                     id.interval.end, id.version, id.partition, kSuffix);
}

std::vector<SegmentId> SegmentCache::list() const {
  std::vector<SegmentId> segments;
  for (const std::string& folder_name : list_folder(folder_)) {
    const std::string folder = fmt::format("{}/{}", folder_, folder_name);
    const std::string datasource = read_name(folder);
    if (folder_of(datasource) != folder) continue;  // Not ours, or rewritten at the next load.
    for (const std::string& name : list_folder(folder)) {
      if (name.ends_with(kPartialSuffix)) remove_path(fmt::format("{}/{}", folder, name));
      if (auto id = parse_file_name(datasource, name)) segments.push_back(std::move(*id));
    }
  }
  return segments;
}

CachedSegment SegmentCache::open(const SegmentId& id) const {
  const std::string path = path_of(id);
  return {.segment = open_segment(path), .size_bytes = File::open_for_reading(path).size()};
}

CachedSegment SegmentCache::load(const SegmentId& id, const StoredFile& file) const {
  const std::string folder = folder_of(id.datasource);
  if (read_name(folder) != id.datasource) write_name(folder, id.datasource);
  if (!is_intact(path_of(id), file)) fetch(id, file);
  return open(id);
}

void SegmentCache::fetch(const SegmentId& id, const StoredFile& file) const {
  const std::string path = path_of(id);
  const std::string partial = path + std::string(kPartialSuffix);
  remove_path(path);
  try {
    storage_.fetch(file.key, partial);
    if (!is_intact(partial, file)) {
      fail(ErrorKind::kCorrupt,
           "The file {} in deep storage is damaged. Restore it, or ingest its interval again.",
           file.key);
    }
    sync_copy(partial);
    rename_file(partial, path);
  } catch (...) {
    remove_path(partial);
    throw;
  }
}

void SegmentCache::remove(const SegmentId& id) const {
  remove_path(path_of(id));
}

}  // namespace ogham
