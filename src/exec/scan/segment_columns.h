#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exec/fragment_runner.h"
#include "vector/batch.h"

namespace ogham {

class StringFunctions;

/// The rows from `first` up to `end`.
struct RowRange {
  std::uint32_t first = 0;
  std::uint32_t end = 0;

  std::uint32_t size() const { return end - first; }
};

/// A fragment's columns as one segment has them: stored, stored as a narrower type, or absent.
class SegmentColumns {
 public:
  /// The arguments outlive this.
  SegmentColumns(const Segment& segment, std::span<const Field> fields, RowRange rows,
                 StringFunctions& functions);

  StringFunctions& functions() const { return functions_; }
  std::span<const Field> fields() const { return fields_; }
  std::size_t segment_rows() const { return segment_rows_; }
  /// The rows that the fragment's intervals leave.
  RowRange rows() const { return rows_; }

  bool is_absent(std::uint32_t column) const { return stored_[column] == nullptr; }
  /// Null if the column is absent or has to be cast.
  const Column* as_stored(std::uint32_t column) const;

  Vector read(std::uint32_t column, Rows rows) const;

 private:
  std::span<const Field> fields_;
  std::size_t segment_rows_;
  RowRange rows_;
  std::vector<const Column*> stored_;
  StringFunctions& functions_;
};

/// Some rows of a segment, whose columns are each read when first needed.
class ScanBatch {
 public:
  ScanBatch(const SegmentColumns& columns, Rows rows);

  Rows rows() const { return rows_; }
  const Vector& column(std::uint32_t column);
  /// A batch in which at least these columns are filled in.
  const Batch& with(std::span<const std::uint32_t> columns);

 private:
  const SegmentColumns& source_;
  Rows rows_;
  Batch batch_;
};

}  // namespace ogham
