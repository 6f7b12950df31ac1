#include "roles/historical/segment_cache.h"

#include <cstdio>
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
#include "roles/log.h"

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

void verify(const std::string& path, const StoredFile& expected) {
  const MappedFile file(path);
  if (file.bytes().size() != expected.size_bytes || hash_bytes(file.bytes()) != expected.hash) {
    fail(ErrorKind::kCorrupt,
         "The file {} in deep storage is damaged. Restore it, or ingest its interval again.",
         expected.key);
  }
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

SegmentCache::Segments SegmentCache::open_all() {
  Segments segments;
  for (const std::string& name : list_folder(folder_)) {
    open_datasource(fmt::format("{}/{}", folder_, name), segments);
  }
  return segments;
}

void SegmentCache::open_datasource(const std::string& folder, Segments& segments) {
  const std::string datasource = read_name(folder);
  if (folder_of(datasource) != folder) return;  // Not ours, or rewritten at the next load.
  for (const std::string& name : list_folder(folder)) {
    if (name.ends_with(kPartialSuffix)) remove_path(fmt::format("{}/{}", folder, name));
    const std::optional<SegmentId> id = parse_file_name(datasource, name);
    if (!id) continue;
    try {
      segments.emplace(*id, open_segment(path_of(*id)));
    } catch (const Error& error) {
      log_warning("Fetching a segment again: {}", error.what());
      remove(*id);
    }
  }
}

std::shared_ptr<const Segment> SegmentCache::load(const SegmentId& id, const StoredFile& file) {
  const std::string folder = folder_of(id.datasource);
  if (read_name(folder) != id.datasource) {
    make_folders(folder);
    File::create(fmt::format("{}/{}", folder, kNameFile)).write(id.datasource);
  }
  const std::string path = path_of(id);
  const std::string partial = path + std::string(kPartialSuffix);
  remove_path(path);
  try {
    storage_.fetch(file.key, partial);
    verify(partial, file);
    sync_copy(partial);
    if (std::rename(partial.c_str(), path.c_str()) != 0) fail_io("rename", partial);
  } catch (...) {
    remove_path(partial);
    throw;
  }
  return open_segment(path);
}

void SegmentCache::remove(const SegmentId& id) const {
  remove_path(path_of(id));
}

}  // namespace ogham
