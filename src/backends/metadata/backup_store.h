#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/lookup_store.h"
#include "backends/metadata/metadata_store.h"
#include "backends/metadata/stream_records.h"

namespace ogham {

/// All that an installation has published at one moment, but for the bytes of its files.
struct Backup {
  Millis made_at = 0;
  std::vector<SegmentRecord> segments;  // Those that queries can see, in order of publication.
  std::vector<StreamRecord> streams;    // With the positions that those segments reach.
  std::vector<LookupRecord> lookups;
  std::map<std::string, std::map<std::string, std::string>> settings;  // By kind and name.
};

/// The versioned JSON of a backup. It has no keys of deep storage.
std::string format_backup(const Backup& backup);
/// Throws kCorrupt, or kUnsupported for one from a newer Ogham.
Backup parse_backup(std::string_view json);

/// A handle, cheap to make. Thread-safe.
class BackupStore {
 public:
  explicit BackupStore(MetadataStore& store) : store_(store) {}

  Backup read();

  /// Empty if the segment, used or not, has none.
  std::optional<StoredFile> file_of(const SegmentId& id);

  /// Throws kConflict if the store has ever had a segment or a stream.
  void check_empty();
  /// Adds all of it to an empty store, at once. The files must be in deep storage.
  void restore(const Epoch& epoch, const Backup& backup);

 private:
  // These need a transaction.
  void expect_empty();
  void restore_segments(const std::vector<SegmentRecord>& segments);

  MetadataStore& store_;
};

}  // namespace ogham
