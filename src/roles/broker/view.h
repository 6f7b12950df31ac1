#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/metadata/metadata_store.h"
#include "backends/metadata/segment_block.h"
#include "plan/catalog.h"

namespace ogham {

struct Caller;

/// The rows of a segment within an interval. Valid while its view is held.
struct Slice {
  const SegmentRecord* segment = nullptr;
  Interval interval;
};

/// A datasource's used segments, of which queries see those shown. Immutable. It is held in blocks
/// of a few thousand, so the next view shares all that a change has not touched.
class TableView {
 public:
  using Blocks = std::vector<std::shared_ptr<const SegmentBlock>>;

  struct Selection {
    std::vector<Slice> slices;  // In order of time.
    std::uint64_t pruned_by_time = 0;
    std::uint64_t pruned_by_partition = 0;
  };

  /// `changes` are segments as they now are, each once.
  TableView with(std::vector<SegmentRecord> changes, std::size_t block_segments = 2048) const;

  /// In order of time.
  const Blocks& blocks() const { return blocks_; }
  std::uint64_t used_segments() const { return used_segments_; }
  /// Null if it is not used.
  const SegmentRecord* find(const SegmentId& id) const;

  /// Null if no rows are visible.
  const std::shared_ptr<const TableSchema>& schema() const { return schema_; }

  /// Each visible slice that overlaps any of `intervals`, once. They ascend and are apart.
  /// Segments that fail `may_match`, if it is given, are left out.
  Selection select(std::span<const Interval> intervals,
                   const std::function<bool(const SegmentRecord&)>& may_match = {}) const;

 private:
  std::span<const std::shared_ptr<const SegmentBlock>> overlapping(Interval interval) const;
  void summarise();

  Blocks blocks_;
  std::shared_ptr<const TableSchema> schema_;
  std::uint64_t used_segments_ = 0;
  std::uint64_t visible_segments_ = 0;
};

/// Every datasource as of one change to the metadata store. Immutable, so a query holds one from
/// planning to its last row and takes no lock.
struct View {
  ChangeId change = 0;
  std::map<std::string, std::shared_ptr<const TableView>, std::less<>> tables;  // None is empty.

  View with(SegmentChanges changes) const;

  /// Null if it is not used.
  const SegmentRecord* find(const SegmentId& id) const;

  /// These two know only the datasources that have rows to show.
  std::shared_ptr<const TableSchema> find_table(std::string_view name) const;
  std::vector<std::string> table_names(const Caller& reader) const;
};

}  // namespace ogham
