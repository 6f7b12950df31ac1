#include "segment/stored_part.h"

#include "base/error.h"
#include "base/hash.h"
#include "segment/bytes.h"

namespace ogham {

void SegmentBytes::naming_errors(std::string_view column, const std::function<void()>& read) const {
  try {
    read();
  } catch (const Error& error) {
    if (column.empty()) fail(error.kind(), "Cannot read segment {}. {}", name, error.what());
    fail(error.kind(), "Cannot read column \"{}\" of segment {}. {}", column, name, error.what());
  }
}

PartSource::PartSource(std::shared_ptr<const SegmentBytes> segment, const ColumnLayout& column,
                       PartKind kind)
    : segment_(std::move(segment)), column_(column.field.name) {
  const PartLayout* part = column.find_part(kind);
  if (part == nullptr) fail_corrupt("a part is missing");
  part_ = *part;
}

void PartSource::open(const std::function<void(std::string_view)>& open) const {
  segment_->naming_errors(column_, [&] {
    const std::string_view padded = segment_->bytes.substr(part_.offset, padded_size(part_.size));
    check_stored(hash_bytes(padded) == part_.checksum, "a part does not match its checksum");
    open(padded.substr(0, part_.size));
  });
}

}  // namespace ogham
