#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/time_zone.h"
#include "vector/batch.h"

namespace ogham::native {

/// How a query's rows become JSON. Except in a scan, their first column is the timestamp.
struct Layout {
  enum class Shape : std::uint8_t {
    kResults,       // {"timestamp", "result": {row}} for each row.
    kTimes,         // The same, of times, which are written as timestamps are.
    kEvents,        // {"version", "timestamp", "event": {row}} for each row.
    kArrays,        // [milliseconds, values...] for each row.
    kBareArrays,    // [values...] for each row.
    kLists,         // {"timestamp", "result": [rows]} for each timestamp. They ascend.
    kScan,          // {"columns", "events": [rows]} for each `batch_rows` rows.
    kCompactedScan  // The same, with an array for each row.
  };

  Shape shape = Shape::kResults;
  TimeZone zone;
  bool times_as_millis = false;
  std::vector<Millis> buckets;  // The timestamps that have a list even without rows. Ascending.
  std::size_t batch_rows = 0;
};

/// Appends one reply to a string, piece by piece. A reply that fails half-way must not get
/// finish(), so that clients can tell it from a whole one.
class ReplyWriter {
 public:
  virtual ~ReplyWriter() = default;

  virtual void write(const Batch& batch) = 0;
  virtual void finish() = 0;
};

/// `out` outlives the writer, and may be cleared between calls.
std::unique_ptr<ReplyWriter> make_reply_writer(std::vector<Field> fields, Layout layout,
                                               std::string& out);

}  // namespace ogham::native
