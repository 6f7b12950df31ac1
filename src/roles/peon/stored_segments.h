#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ingest/query/stored_data.h"
#include "roles/peon/task_context.h"

namespace ogham {

/// What a Peon's task reads of datasources: lists from the Overlord, and files from deep storage.
class StoredSegments final : public StoredData {
 public:
  /// Both outlive this.
  StoredSegments(const TaskContext& context, const Lookups& lookups)
      : StoredData(lookups), context_(context) {}

  std::shared_ptr<const Segment> open(const SegmentRecord& segment) override;

 private:
  std::vector<SegmentRecord> list_used(const std::string& datasource) override;

  const TaskContext& context_;
  std::size_t files_ = 0;
  std::string last_key_;  // A segment is often looked into before it is read.
  std::shared_ptr<const Segment> last_;
};

}  // namespace ogham
