#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "backends/metadata/backup_store.h"
#include "backends/storage/keys.h"
#include "backends/storage/local_files.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/number_text.h"
#include "cli/api_client.h"
#include "cli/backends.h"
#include "cli/commands.h"
#include "cli/config_sources.h"
#include "cli/task_client.h"
#include "cli/terminal.h"
#include "roles/overlord/clean_up.h"

// A backup is a folder: the manifest, which is written last, and files named by their contents.

namespace ogham {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifest = "/manifest.jsonl";
constexpr const char* kFiles = "/files";
constexpr const char* kLock = "/backup.lock";

struct BackupFlags {
  std::string folder;
  std::string url;
  std::string config_file;
  std::string data_dir;
};

std::string name_of(const StoredFile& file) {
  return fmt::format("{:016x}-{}", file.hash, file.size_bytes);
}

std::string path_of(const StoredFile& file, const std::string& folder) {
  return fmt::format("{}{}/{}.ogham", folder, kFiles, name_of(file));
}

bool holds(const std::string& path, const StoredFile& file) {
  std::error_code absent;
  return fs::file_size(path, absent) == file.size_bytes &&
         hash_bytes(MappedFile(path).bytes()) == file.hash;
}

void put_in_place(File& file, const std::string& path) {
  file.sync();
  rename_file(file.path(), path);
}

std::string describe(const Backup& backup) {
  std::set<std::string> datasources;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  for (const SegmentRecord& segment : backup.segments) {
    if (!segment.file) continue;
    datasources.insert(segment.id.datasource);
    ++files;
    bytes += segment.file->size_bytes;
  }
  return fmt::format("{} in {} of {}", count_of(datasources.size(), "datasource"),
                     count_of(files, "segment"), format_bytes(bytes));
}

File lock_backup_folder(const std::string& folder) {
  if (!list_folder(folder).empty() && !fs::exists(folder + kLock)) {
    fail(ErrorKind::kInvalidInput,
         "{} holds other things. Name a new folder, or an earlier backup.", folder);
  }
  make_private_folder(folder);
  File lock = File::create(folder + kLock);
  if (!lock.try_lock()) {
    fail(ErrorKind::kConflict, "Another backup is being written to {}.", folder);
  }
  make_folders(folder + kFiles);
  return lock;
}

void download(HttpClient& client, const SegmentRecord& segment, const std::string& folder) {
  const SegmentId& id = segment.id;
  File file = File::create(folder + "/incoming");
  call_api(client, {.path = fmt::format("/ogham/v1/backup/file?dataSource={}&start={}&end={}"
                                        "&version={}&partition={}",
                                        escape_url_part(id.datasource), id.interval.start,
                                        id.interval.end, id.version, id.partition),
                    .download = [&file](std::string_view piece) { file.write(piece); }});
  if (!holds(file.path(), *segment.file)) {
    fail(ErrorKind::kCorrupt, "The file of segment {} is damaged in deep storage.", id.to_string());
  }
  put_in_place(file, path_of(*segment.file, folder));
}

void back_up(const BackupFlags& flags) {
  const std::string& folder = flags.folder;
  HttpClient client = connect_to(flags.url);
  const std::string manifest = call_api(client, {.path = "/ogham/v1/backup"});
  const Backup backup = parse_backup(manifest);
  const File lock = lock_backup_folder(folder);
  std::size_t copied = 0;
  for (const SegmentRecord& segment : backup.segments) {
    if (!segment.file || holds(path_of(*segment.file, folder), *segment.file)) continue;
    show_progress(fmt::format("Copied {}", count_of(copied++, "file")));
    download(client, segment, folder);
  }
  show_progress("");
  sync_directory(folder + kFiles);

  // Each earlier manifest stays, and so do its files, so a backup never destroys another.
  for (const std::string& name :
       {fmt::format("/manifest-{}.jsonl", backup.made_at), std::string(kManifest)}) {
    File file = File::create(folder + "/incoming");
    file.write(manifest);
    put_in_place(file, folder + name);
  }
  sync_directory(folder);
  sync_directory(folder + "/..");
  fmt::println("Backed up {} to {}, copying {}.", describe(backup), folder,
               count_of(copied, "file"));
}

Config read_config(const BackupFlags& flags) {
  std::vector<Setting> settings = settings_in_file_and_environment(flags.config_file);
  if (!flags.data_dir.empty()) {
    settings.push_back(
        {.key = "server.data_dir", .texts = {flags.data_dir}, .source = "--data-dir"});
  }
  // Whatever roles the file is for, this needs the backends that an Overlord does.
  settings.push_back({.key = "server.roles", .texts = {"master", "query", "data"}});
  return make_config(settings);
}

/// The keys follow from the contents, so a second try stores the same files again.
void upload(Backup& backup, const std::string& folder, DeepStorage& storage,
            const std::string& scratch_folder) {
  std::vector<std::string> keys;
  for (SegmentRecord& segment : backup.segments) {
    if (!segment.file) continue;
    show_progress(fmt::format("Copied {}", count_of(keys.size(), "file")));
    // Deep storage may link what it is given, and must share nothing with the backup.
    const ScratchFolder scratch(scratch_folder);
    const std::string original = path_of(*segment.file, folder);
    const std::string copy = scratch.path() + "/segment";
    if (std::error_code error; !fs::copy_file(original, copy, error)) {
      fail(ErrorKind::kIo, "Cannot copy {}: {}. Nothing was restored.", original, error.message());
    }
    if (!holds(copy, *segment.file)) {
      fail(ErrorKind::kCorrupt, "{} is damaged. Nothing was restored.", original);
    }
    segment.file->key = segment_key(segment.id, "restored-" + name_of(*segment.file));
    storage.put(segment.file->key, copy);
    keys.push_back(segment.file->key);
  }
  storage.sync(keys);
  show_progress("");
}

void restore(const BackupFlags& flags) {
  const bool is_folder = fs::is_directory(flags.folder);
  const std::string manifest = is_folder ? flags.folder + kManifest : flags.folder;
  if (!fs::exists(manifest)) {
    fail(ErrorKind::kNotFound, "There is no finished backup in {}.", flags.folder);
  }
  Backup backup = parse_backup(MappedFile(manifest).bytes());
  const Config config = read_config(flags);
  const File lock = lock_data_dir(config.server.data_dir);
  MetadataStore metadata(open_database(config));
  BackupStore store(metadata);
  store.check_empty();
  const Epoch epoch = metadata.begin_epoch(Leader::kOverlord);
  const auto storage = open_deep_storage(config);
  const std::string scratch_folder = config.server.data_dir + "/ogham-scratch";
  // Or an installation that has the same deep storage would take these files for its own orphans.
  claim_storage(epoch, metadata, *storage, scratch_folder);
  upload(backup, fs::absolute(manifest).parent_path(), *storage, scratch_folder);
  store.restore(epoch, backup);
  fmt::println("Restored {}.", describe(backup));
}

}  // namespace

void add_backup_commands(CLI::App& program) {
  const auto flags = std::make_shared<BackupFlags>();
  CLI::App& backup = *program.add_subcommand("backup", "Copy all that a server has published");
  backup.add_option("DIR", flags->folder, "A new folder, or that of an earlier backup")->required();
  add_url_option(backup, flags->url);
  backup.callback([flags] { back_up(*flags); });

  CLI::App& command =
      *program.add_subcommand("restore", "Fill an empty installation from a backup");
  command.add_option("DIR", flags->folder, "The backup's folder, or one of its manifests")
      ->required();
  command.add_option("--config", flags->config_file, "The installation's settings, as for serve")
      ->option_text("FILE");
  command.add_option("--data-dir", flags->data_dir, "The installation's folder")
      ->option_text("DIR [./ogham-data]");
  command.callback([flags] { restore(*flags); });
}

}  // namespace ogham
