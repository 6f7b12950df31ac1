#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "ingest/live/stream_parser.h"
#include "protocol/stream_calls.h"
#include "roles/live_board.h"
#include "roles/peon/launchers.h"

namespace ogham {

class Workshop;

/// What all the realtime nodes of a process share: memory, and the few threads that merge, persist,
/// publish and hand off. It starts those when first needed, and outlives its nodes. Thread-safe.
class RealtimeHost {
 public:
  struct Resources {
    OverlordCaller call_overlord;
    DeepStorage& storage;
    WorkerPool& pool;
    MemoryBudget& memory;
    LiveBoard& board;
    std::string scratch_folder;
  };

  explicit RealtimeHost(Resources resources);
  ~RealtimeHost();

 private:
  friend class RealtimeNode;
  std::unique_ptr<Workshop> workshop_;
};

struct RealtimeOptions {
  std::string stream;
  std::string datasource;
  std::string task_id;  // One of these two says who is writing.
  std::string owner;

  // A sequence is due to be closed when it reaches any of these.
  Millis age_max = 10 * kMillisPerMinute;  // From its first row.
  std::uint64_t rows_max = 20'000'000;     // One segment's limit is in the SinkSpec.
  std::size_t slots_max = 1000;

  std::function<void(std::string_view sentence)> log;
};

/// The realtime node of one lane of a stream. It keeps rows in memory or on local disk, serves them
/// through the board, and takes each closed sequence in the background through merge, upload,
/// publication and hand-off, waiting out any outage. One thread at a time writes; the const methods
/// are for any. Destruction stops the work and drops whatever is unpublished. It waits for a call
/// to `log` or `on_published` that is in progress.
class RealtimeNode {
 public:
  /// Rows that are ready to be shown.
  class Prepared {
   public:
    Prepared(Prepared&&) noexcept;
    ~Prepared();

    /// Brokers that have not seen this change would miss some of the rows or columns. 0 if it is no
    /// later than one for which await_brokers() has returned true.
    ChangeId needed_change() const;

   private:
    friend class RealtimeNode;
    struct Contents;
    explicit Prepared(std::unique_ptr<Contents> contents);
    std::unique_ptr<Contents> contents_;
  };

  RealtimeNode(RealtimeHost& host, RealtimeOptions options);
  ~RealtimeNode();

  /// Starts on a sequence that the Overlord has begun, after the last was closed here.
  void open(const SequenceRecord& sequence, const SinkSpec& spec);

  /// Until this is called nothing is served or announced, so that a replay is never seen half done.
  void start_serving();

  /// Does all that can fail: gets slots for the rows and declares their columns, with one try at
  /// the Overlord if there is news, and seals them into pieces. Nothing is shown or counted.
  Prepared prepare(std::span<const StreamRows> rows);

  /// One try, of up to a second.
  bool await_brokers(ChangeId change);

  /// Shows all of the rows to queries at once. It cannot fail.
  void commit(Prepared rows);

  /// Whether the open sequence has reached a limit, or the most that memory lets it merge.
  bool is_due_to_close() const;

  /// The open sequence has all the rows up to its end, which the Overlord has stored. `state` is
  /// published with it. `on_published` is called from another thread, once it is certain.
  void close(std::optional<std::string> state = {}, std::function<void()> on_published = {});

  /// Whether the writer should hold back, because memory or the work in the background is behind.
  bool is_overloaded() const;

  struct Status {
    std::size_t unpublished = 0;  // Closed sequences.
    std::size_t handing_off = 0;  // Published ones that it still serves.
    RowCounts counts;             // Of all that was committed here.
    std::string trouble;          // What the background work is waiting for, if anything.
    /// Once set, it does no more: it was fenced off (kConflict), or cannot go on.
    std::optional<Error> failure;
  };
  Status status() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace ogham
