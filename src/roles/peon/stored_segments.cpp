#include "roles/peon/stored_segments.h"

#include <fmt/format.h>

#include "ingest/segment_sink.h"

namespace ogham {

std::shared_ptr<const Segment> StoredSegments::open(const SegmentRecord& segment) {
  const StoredFile& file = segment.file.value();
  if (file.key == last_key_) return last_;
  const std::string path = fmt::format("{}/{}.fetched", context_.place.scratch_folder, files_++);
  context_.storage.fetch(file.key, path);
  last_ = open_and_unlink(path);
  last_key_ = file.key;
  return last_;
}

std::vector<SegmentRecord> StoredSegments::list_used(const std::string& datasource) {
  return std::get<SegmentList>(context_.ask_overlord(ListSegments{datasource})).segments;
}

}  // namespace ogham
