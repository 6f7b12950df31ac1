#include "roles/overlord/clean_up.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <vector>

#include <fmt/format.h>

#include "backends/log.h"
#include "backends/metadata/lifecycle_store.h"
#include "backends/storage/keys.h"
#include "backends/storage/local_files.h"
#include "base/file.h"
#include "base/number_text.h"
#include "base/random_id.h"
#include "roles/task_log.h"

namespace ogham {
namespace {

// These are stored.
constexpr std::string_view kSettingKind = "installation";
constexpr const char* kClaimsFolder = "installations";

constexpr std::size_t kKillsAtOnce = 5000;  // Nobody else can write meanwhile.

void kill_unused_segments(const Epoch& epoch, LifecycleStore& store, Millis cutoff) {
  for (const std::string& datasource : store.datasources_with_unused_segments()) {
    const KillOrder order = {
        .segments = {.datasource = datasource}, .unused_by = cutoff, .limit = kKillsAtOnce};
    while (const std::size_t killed = store.kill(epoch, order)) {
      log_info("Killed {} segment(s) of {}, unused for the grace period.", killed, datasource);
    }
  }
}

void remove_needless_files(const Epoch& epoch, LifecycleStore& store, DeepStorage& storage) {
  for (auto files = store.needless_files(); !files.empty(); files = store.needless_files()) {
    for (const std::string& key : files | std::views::values) storage.remove(key);
    store.forget_files(epoch, files | std::views::keys | std::ranges::to<std::vector>());
  }
}

/// Whether the key is one that storage/keys.h makes, and its maker can no longer publish it.
bool is_abandoned(const std::string& key, const FilesInUse& in_use) {
  constexpr std::string_view kStreamed = "sequence-";
  const auto parts = key | std::views::split('/') | std::ranges::to<std::vector<std::string>>();
  if (parts.size() != 6 || !key.ends_with(".ogham") || in_use.keys.contains(key)) return false;
  if (parts[3].starts_with(kStreamed)) {
    const std::optional<SequenceId> sequence = parse_long(parts[3].substr(kStreamed.size()));
    return sequence && !in_use.unpublished.contains(*sequence);
  }
  return std::ranges::none_of(in_use.busy_datasources,
                              [&](const std::string& name) { return path_part(name) == parts[1]; });
}

void remove_orphans(LifecycleStore& store, DeepStorage& storage, Millis cutoff) {
  // Files first: whoever put one that is listed had begun, and so is seen below, or has ended.
  const std::vector<DeepStorage::Item> files = storage.list("segments");
  const std::optional<FilesInUse> in_use = store.files_in_use();
  if (!in_use) return;  // A restore may be under way.
  for (const DeepStorage::Item& file : files) {
    if (file.modified > cutoff || !is_abandoned(file.key, *in_use)) continue;
    storage.remove(file.key);
    log_info("Removed {}, which was never published.", file.key);
  }
}

}  // namespace

bool claim_storage(const Epoch& epoch, MetadataStore& metadata, DeepStorage& storage,
                   const std::string& scratch_folder) {
  std::string id_json = metadata.settings(kSettingKind)["id"];
  if (id_json.empty()) {
    id_json = fmt::format("\"{}\"", random_id());
    metadata.save_setting(epoch, kSettingKind, "id", id_json);
  }
  const std::string key =
      fmt::format("{}/{}", kClaimsFolder, id_json.substr(1, id_json.size() - 2));
  std::vector<DeepStorage::Item> others = storage.list(kClaimsFolder);
  if (std::erase_if(others, [&](const auto& item) { return item.key == key; }) == 0) {
    const ScratchFolder scratch(scratch_folder);
    File file = File::create(scratch.path() + "/claim");
    file.write("An Ogham installation keeps its segments here.\n");
    storage.put(key, file.path());
    storage.sync({&key, 1});
  }
  if (others.empty()) return true;
  log_warning(
      "Another metadata store has used this deep storage, so files that no segment has are kept. "
      "If that installation is gone for good, and its files may go, remove {}.",
      others.front().key);
  return false;
}

void clean_up(const Epoch& epoch, const Upkeep& upkeep, MetadataStore& metadata,
              DeepStorage& storage, const std::string& scratch_folder) {
  const bool owns_storage = claim_storage(epoch, metadata, storage, scratch_folder);
  if (upkeep.clean_up_period == 0) return;
  LifecycleStore store(metadata);
  const Millis now = current_time();
  const Millis grace_cutoff = now - upkeep.grace_period;
  kill_unused_segments(epoch, store, grace_cutoff);
  store.retire_idle_tombstones(epoch, grace_cutoff);
  remove_needless_files(epoch, store, storage);

  // Undo needs the history, and every process must have had time to hear of what is forgotten.
  const Millis record_cutoff =
      now - std::max({upkeep.record_lifetime, upkeep.grace_period, kMillisPerDay});
  store.forget_records(epoch, record_cutoff);
  if (!owns_storage) return;
  remove_orphans(store, storage, grace_cutoff);
  for (const DeepStorage::Item& log : storage.list(std::string(kTaskLogsFolder))) {
    if (log.modified < record_cutoff) storage.remove(log.key);
  }
}

}  // namespace ogham
