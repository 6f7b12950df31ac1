#pragma once

#include <vector>

#include "vector/batch.h"
#include "vector/vector_builder.h"

// Small vectors and batches to and from plain values, for tests.

namespace ogham {

using Values = std::vector<Value>;

inline Vector vector_of(Type type, const Values& values) {
  VectorBuilder builder(type);
  for (const Value& value : values) builder.append_value(value);
  return builder.finish();
}

inline Values values_of(const Vector& vector) {
  Values values;
  for (std::size_t row = 0; row < vector.size(); ++row) values.push_back(vector.value_at(row));
  return values;
}

/// The rest of a stream, row by row.
inline std::vector<Values> rows_of(BatchStream& stream) {
  std::vector<Values> rows;
  while (const std::optional<Batch> batch = stream.next()) {
    for (std::size_t row = 0; row < batch->rows; ++row) {
      Values& values = rows.emplace_back();
      for (const Vector& column : batch->columns) values.push_back(column.value_at(row));
    }
  }
  return rows;
}

}  // namespace ogham
