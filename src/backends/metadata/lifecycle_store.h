#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/metadata_store.h"

namespace ogham {

/// Some of a datasource's segments: those that meet every condition.
struct SegmentChoice {
  std::string datasource;
  Interval within = kEternity;               // It holds all of the chunk.
  std::optional<std::set<Millis>> versions;  // Any, if not given.
  std::optional<std::set<std::string>> ids;  // Likewise.

  bool includes(const SegmentId& id) const;
};

struct KillOrder {
  SegmentChoice segments;
  Millis unused_by = kEternity.end;  // They were marked unused no later than this.
  std::size_t limit = std::numeric_limits<std::size_t>::max();
};

struct Marking {
  std::size_t changed = 0;
  ChangeId change = 0;  // 0 if there was none.
};

/// What must stay in deep storage, at one moment.
struct FilesInUse {
  std::set<std::string> keys;
  std::set<std::string> busy_datasources;  // A batch task may be about to publish files of these,
  std::set<SequenceId> unpublished;        // and a stream those of these.
};

struct Publication {
  Millis made_at = 0;
  std::string task;  // Empty for a stream's.
};

/// The end of a segment's life: it is marked unused, then killed, and at last forgotten. Killing
/// takes the file from the row, and a file that no row has is needless from then on, so a crash at
/// any step leaves only work for the next. A handle, cheap to make. Thread-safe.
class LifecycleStore {
 public:
  /// Sees the segments that are about to be marked, and may throw. It must not use the store.
  using Veto = std::function<void(std::span<const SegmentRecord>)>;

  explicit LifecycleStore(MetadataStore& store) : store_(store) {}

  /// Leaves out what streams have not published. Throws kNotFound for an id that is unknown.
  Marking mark_unused(const Epoch& epoch, const SegmentChoice& choice, const Veto& veto);
  /// Leaves out what would be overshadowed, and what a failed task published. Throws kNotFound for
  /// an id that is unknown or killed, and kConflict if they would hide rows that came later.
  Marking mark_used(const Epoch& epoch, const SegmentChoice& choice, const Veto& veto);

  /// Kills unused segments, the lowest versions first, and returns how many. With a task's id, it
  /// does so only once.
  std::size_t kill(const Epoch& epoch, const KillOrder& order, std::string_view task = {});

  /// The keys of some files that no segment has, by id.
  std::map<std::int64_t, std::string> needless_files();
  /// For those that are gone from deep storage.
  void forget_files(const Epoch& epoch, std::span<const std::int64_t> ids);

  /// Empty if no file has ever been published.
  std::optional<FilesInUse> files_in_use();
  std::vector<std::string> datasources_with_unused_segments();
  /// Those of a datasource's used segments.
  std::map<ChangeId, Publication> publications(std::string_view datasource);

  /// Marks unused the tombstones, published by `cutoff`, beneath which nothing is left.
  Marking retire_idle_tombstones(const Epoch& epoch, Millis cutoff);

  /// Removes what is older than `cutoff` and no longer needed: the rows of tasks, sequences,
  /// changes and killed segments.
  void forget_records(const Epoch& epoch, Millis cutoff);

 private:
  MetadataStore& store_;
};

}  // namespace ogham
