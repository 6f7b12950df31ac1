#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/metadata_store.h"
#include "backends/metadata/stream_records.h"

namespace ogham {

/// A time, and the chunk that its stream would like for it.
struct SlotWish {
  Millis time = 0;
  Interval preferred;
};

struct SlotGrants {
  std::vector<Slot> slots;  // All of the sequence's, in order of number.
  ChangeId change = 0;      // From which on a Broker knows them, and their columns.
};

/// What a realtime node publishes.
struct SequenceOutput {
  std::vector<SlotFile> files;  // A slot without rows has none.
  RowCounts counts;
  std::optional<std::string> state;  // Replaces the stream's.
};

struct HandOffProgress {
  /// Once Historicals have the segments: a change from which on Brokers know that.
  std::optional<ChangeId> since;
  std::uint64_t unloaded_rows = 0;  // In segments that the rules want on no server.
};

/// The metadata store's streams. It sees to it that no position is in two sequences, and that none
/// is passed over. Each call is one transaction, and can be repeated after a lost reply. A stream
/// or a sequence that does not exist is kNotFound. A handle, cheap to make. Thread-safe.
class StreamStore {
 public:
  static constexpr std::size_t kRejectedRowsKept = 1000;  // For each stream.

  explicit StreamStore(MetadataStore& store) : store_(store) {}

  /// Creates the stream unless it exists, and returns it as it is.
  StreamRecord add_stream(const Epoch& epoch, std::string_view id, std::string_view datasource,
                          std::string_view owner);
  std::optional<StreamRecord> find_stream(std::string_view id);
  std::string owner_of(std::string_view id);
  /// Without their states, which can be large.
  std::vector<StreamRecord> streams();

  /// Stores what `edit` makes of its datasource, owner, positions and state, and may call that more
  /// than once. If any but the state changes, all of its unpublished sequences are abandoned.
  /// Returns the latest change.
  ChangeId rewrite_stream(const Epoch& epoch, std::string_view id,
                          const std::function<void(StreamRecord&)>& edit);

  /// Opens a sequence at `wanted.start`, or returns the one with that stream, lane and number.
  /// Throws kConflict unless each part starts where its latest sequence ends, or else at its stored
  /// position; a part that has neither is stored as starting there. Likewise if it was abandoned:
  /// its positions are read again under another lane or number.
  SequenceRecord begin_sequence(const Epoch& epoch, const SequenceRecord& wanted);

  /// Gives the sequence a pending segment for each time that none of its slots holds, and widens
  /// its columns to include `fields`. Those of a stream with an owner are due at once.
  SlotGrants allocate(const Epoch& epoch, SequenceId id, std::span<const SlotWish> wishes,
                      const std::vector<Field>& fields, std::uint32_t metrics);

  /// Fixes where it ends, unless that has been done. Throws kConflict if it was abandoned.
  SequenceRecord close_sequence(const Epoch& epoch, SequenceId id, const Positions& end);

  /// Gives a closed sequence's segments their files, makes them due, and moves the stream from its
  /// start to its end; or does nothing if that has been done. Throws kUnavailable while an earlier
  /// sequence is unpublished, and kConflict if it was abandoned.
  SequenceRecord publish_sequence(const Epoch& epoch, SequenceId id, const SequenceOutput& output);

  /// Forgets an unpublished sequence and all that follow it, so that their positions are read
  /// again. Returns the latest change.
  ChangeId abandon_sequence(const Epoch& epoch, SequenceId id);

  SequenceRecord sequence(SequenceId id);
  /// Those open or closed, in order of id.
  std::vector<SequenceRecord> unpublished_sequences(std::string_view stream);
  /// The keys of the files with which it was published.
  std::vector<std::string> published_keys(SequenceId id);
  HandOffProgress hand_off_progress(SequenceId id);

  /// A row replaces one that has the same position.
  void add_rejected_rows(const Epoch& epoch, std::string_view stream,
                         std::span<const RejectedRow> rows);
  std::vector<RejectedRow> rejected_rows();

  /// The latest change to segments.
  ChangeId latest_change();

 private:
  /// Needs a transaction.
  void abandon(std::span<const SequenceRecord> sequences, std::string_view datasource);

  MetadataStore& store_;
};

}  // namespace ogham
