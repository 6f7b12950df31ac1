#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "segment/column.h"
#include "vector/type.h"

namespace ogham {

/// One datasource's rows for one time interval, stored by column and sorted by time. Immutable, so
/// any number of threads may read it. It stays readable while held, even after it is dropped.
class Segment {
 public:
  virtual ~Segment() = default;

  virtual std::size_t row_count() const = 0;

  /// The columns in their stored order, kTimeColumn first.
  virtual const std::vector<Field>& fields() const = 0;

  /// Lives as long as this segment. Null if absent: schemas change, so treat that as all NULL.
  /// It also finds the columns of JSON paths, which fields() leaves out.
  virtual const Column* find_column(std::string_view name) const = 0;
};

/// Maps the segment file at `path` and reads its footer. Throws kIo or kCorrupt naming the file,
/// or kUnsupported for a newer format.
std::shared_ptr<const Segment> open_segment(const std::string& path);

/// The same for a segment held in memory. `name` is for messages.
std::shared_ptr<const Segment> open_segment_bytes(std::string bytes, std::string name);

}  // namespace ogham
