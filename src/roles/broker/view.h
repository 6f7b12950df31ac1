#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/metadata/used_segments.h"
#include "plan/catalog.h"
#include "protocol/calls.h"
#include "timeline/timeline.h"

namespace ogham {

/// A datasource as queries see it: its due segments. Immutable.
class TableView {
 public:
  struct Selection {
    std::vector<SliceId> slices;  // In order of time.
    std::uint64_t segments_pruned = 0;
  };

  explicit TableView(const UsedSegments::Segments& used);

  /// Null if no rows are visible.
  const std::shared_ptr<const TableSchema>& schema() const { return schema_; }

  /// Each visible slice that overlaps any of `intervals`, once. They ascend and are apart.
  Selection select(std::span<const Interval> intervals) const;

 private:
  std::vector<SegmentRecord> segments_;
  Timeline timeline_;
  std::shared_ptr<const TableSchema> schema_;
  std::uint64_t visible_segments_ = 0;
};

/// Every datasource as of one change to the metadata store. Immutable, so a query holds one from
/// planning to its last row and takes no lock.
struct View final : Catalog {
  ChangeId change = 0;
  std::map<std::string, std::shared_ptr<const TableView>, std::less<>> tables;

  std::shared_ptr<const TableSchema> find_table(std::string_view name) const override;
  std::vector<std::string> table_names() const override;
};

}  // namespace ogham
