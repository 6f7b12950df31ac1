#include "exec/scan/segment_columns.h"

#include <utility>

#include "expr/evaluator.h"

namespace ogham {

SegmentColumns::SegmentColumns(const Segment& segment, std::span<const Field> fields, RowRange rows,
                               StringFunctions& functions)
    : fields_(fields), segment_rows_(segment.row_count()), rows_(rows), functions_(functions) {
  stored_.reserve(fields.size());
  for (const Field& field : fields) stored_.push_back(segment.find_column(field.name));
}

const Column* SegmentColumns::as_stored(std::uint32_t column) const {
  const Column* stored = stored_[column];
  return stored != nullptr && stored->type() == fields_[column].type ? stored : nullptr;
}

Vector SegmentColumns::read(std::uint32_t column, Rows rows) const {
  const Type type = fields_[column].type;
  if (is_absent(column)) return Vector::constant(type, {}, rows.size());
  Vector values = stored_[column]->read(rows);
  if (values.type() == type) return values;
  Expr stored = make_column(0, values.type());
  if (type.is_nested() && stored_[column]->is_multi_value()) {
    stored = make_call(functions::kMvToArray, kStringType.array(), std::move(stored));
  }
  const Evaluator cast(make_cast(std::move(stored), type));
  return cast.evaluate({.columns = {std::move(values)}, .rows = rows.size()});
}

ScanBatch::ScanBatch(const SegmentColumns& columns, Rows rows)
    : source_(columns),
      rows_(rows),
      batch_{.columns = std::vector<Vector>(columns.fields().size()), .rows = rows.size()} {}

const Vector& ScanBatch::column(std::uint32_t column) {
  Vector& values = batch_.columns[column];
  if (values.size() == 0) values = source_.read(column, rows_);
  return values;
}

const Batch& ScanBatch::with(std::span<const std::uint32_t> columns) {
  for (const std::uint32_t index : columns) column(index);
  return batch_;
}

}  // namespace ogham
