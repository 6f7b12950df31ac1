#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/metadata/stream_records.h"
#include "base/worker_pool.h"
#include "formats/input_format.h"
#include "ingest/task_spec.h"
#include "vector/batch.h"

namespace ogham {

/// One record of a stream, or one pushed batch. It holds any number of rows.
struct StreamMessage {
  std::string_view part;
  std::int64_t position = 0;
  std::string_view text;  // It needs no padding.

  /// Fields that each of its rows gets unless it has its own of that name. None is a list. With
  /// some, a message without text is one row; with none, it counts as a row that is thrown away.
  std::vector<std::pair<std::string_view, Cell>> envelope;
};

/// Some messages, as typed rows. It does not point into them.
struct StreamRows {
  struct Part {
    std::vector<StoredColumn> columns;  // The time first. Discovered types may differ by part.
    Batch batch;
    std::vector<bool> flawed;  // Which rows count as processed with an error; empty if none.
    RejectedRow origin;        // Only the position of its first row.
  };

  std::vector<Part> parts;
  RowCounts counts;
  std::vector<RejectedRow> rejects;  // In the order of the input; at most 100 for each message.
};

/// Turns messages into rows. No message can make it fail, or spoil another. It remembers nothing,
/// and reads no clock for what it stores, so replicas and replays get the same rows. Thread-safe.
class StreamParser {
 public:
  /// Rows outside `accepted` are thrown away. A format's header is that of each message.
  StreamParser(DataSchema schema, InputFormat format, Interval accepted = kEternity);
  ~StreamParser();

  /// Long input is shared among the pool's threads. A row without a time gets `missing_time`, if
  /// the schema names none.
  StreamRows parse(std::span<const StreamMessage> messages, WorkerPool& pool,
                   std::optional<Millis> missing_time = {}) const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace ogham
