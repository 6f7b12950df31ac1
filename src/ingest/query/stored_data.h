#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/metadata/records.h"
#include "expr/lookup.h"
#include "segment/segment.h"

namespace ogham {

/// A stretch of time, and the files that hold its rows.
struct StoredChunk {
  Interval interval;  // Less than theirs, where a newer version hides the rest.
  std::vector<SegmentRecord> segments;
};

/// A datasource's published rows at one moment, those that no Historical loads included.
struct StoredTable {
  std::vector<StoredChunk> chunks;  // In order of time. Each has a segment.
  std::vector<SegmentId> pending;   // The segments that streams have yet to publish.
  ChangeId as_of = 0;

  static StoredTable of(std::vector<SegmentRecord> used);

  std::span<const StoredChunk> overlapping(Interval interval) const;
};

/// The union of their columns, widened, as queries see them.
std::vector<Field> fields_of(std::span<const StoredChunk> chunks);

/// The datasources and lookups that a task reads, and what it empties of its own datasource. For
/// one thread at a time.
class StoredData {
 public:
  explicit StoredData(const Lookups& lookups) : lookups_(lookups) {}
  virtual ~StoredData() = default;

  const Lookups& lookups() const { return lookups_; }

  /// As it was when first asked for. Without chunks if there is no such datasource.
  const StoredTable& table(const std::string& datasource);
  /// As it is now. What table() gave before is gone.
  const StoredTable& refresh(const std::string& datasource);
  std::optional<ChangeId> read_as_of(const std::string& datasource) const;

  virtual std::shared_ptr<const Segment> open(const SegmentRecord& segment) = 0;

  /// Once the task has published, this holds only what the task wrote. Intervals come in order.
  void clear(Interval interval) { cleared_.push_back(interval); }
  const std::vector<Interval>& cleared() const { return cleared_; }

 private:
  virtual std::vector<SegmentRecord> list_used(const std::string& datasource) = 0;

  const Lookups& lookups_;
  std::map<std::string, StoredTable> tables_;
  std::vector<Interval> cleared_;
};

}  // namespace ogham
