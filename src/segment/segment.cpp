#include "segment/segment.h"

#include <functional>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/error.h"
#include "base/file.h"
#include "segment/bytes.h"
#include "segment/path_columns.h"
#include "segment/stored_columns.h"

namespace ogham {
namespace {

constexpr TypeKind kLastStoredKind = TypeKind::kTimedString;

std::unique_ptr<const Column> open_column(const std::shared_ptr<const SegmentBytes>& segment,
                                          const ColumnLayout& layout, std::size_t rows) {
  const Type type = layout.field.type;
  switch (layout.encoding) {
    case Encoding::kIntegers:
      if (type != kLongType && type != kTimestampType) break;
      return open_number_column(segment, layout, rows);
    case Encoding::kDecimals:
    case Encoding::kFloatBits:
      if (type != kFloatType && type != kDoubleType) break;
      return open_number_column(segment, layout, rows);
    case Encoding::kDictionary:
      if (type.storage() != Storage::kString || type.kind > kLastStoredKind) break;
      return open_string_column(segment, layout, rows);
    case Encoding::kMultiValue:
      if (type != kStringType) break;
      return open_string_column(segment, layout, rows);
  }
  fail(ErrorKind::kUnsupported,
       "Column \"{}\" has type {} and encoding {}, which this Ogham cannot read. Upgrade Ogham.",
       layout.field.name, std::to_underlying(type.kind), std::to_underlying(layout.encoding));
}

struct NameHash : std::hash<std::string_view> {
  using is_transparent = void;
};

class StoredSegment final : public Segment {
 public:
  explicit StoredSegment(const std::shared_ptr<const SegmentBytes>& segment) {
    const SegmentLayout layout = read_layout(segment->bytes);
    rows_ = layout.rows;
    for (const ColumnLayout& column : layout.columns) {
      const std::string& name = column.field.name;
      if (!is_path_column_name(name)) fields_.push_back(column.field);
      const bool is_new = columns_.emplace(name, open_column(segment, column, rows_)).second;
      check_stored(is_new, "two columns have the same name");
    }
    check_stored(
        !fields_.empty() && fields_[0].name == kTimeColumn && fields_[0].type == kTimestampType,
        "the first column is not the time");
  }

  std::size_t row_count() const override { return rows_; }
  const std::vector<Field>& fields() const override { return fields_; }

  const Column* find_column(std::string_view name) const override {
    const auto found = columns_.find(name);
    return found == columns_.end() ? nullptr : found->second.get();
  }

 private:
  std::size_t rows_ = 0;
  std::vector<Field> fields_;
  boost::unordered_flat_map<std::string, std::unique_ptr<const Column>, NameHash, std::equal_to<>>
      columns_;
};

std::shared_ptr<const Segment> open(SegmentBytes bytes) {
  const auto shared = std::make_shared<const SegmentBytes>(std::move(bytes));
  std::shared_ptr<const Segment> segment;
  shared->naming_errors("", [&] { segment = std::make_shared<StoredSegment>(shared); });
  return segment;
}

}  // namespace

std::shared_ptr<const Segment> open_segment(const std::string& path) {
  const auto file = std::make_shared<const MappedFile>(path);
  return open({.name = path, .bytes = file->bytes(), .owner = file});
}

std::shared_ptr<const Segment> open_segment_bytes(std::string bytes, std::string name) {
  const auto held = std::make_shared<const std::string>(std::move(bytes));
  return open({.name = std::move(name), .bytes = *held, .owner = held});
}

}  // namespace ogham
