#include "exec/scan/column_function.h"

#include <utility>

#include "base/error.h"

namespace ogham {

Vector ColumnFunction::apply(Vector values) const {
  Batch input = {.columns = std::vector<Vector>(column + 1), .rows = values.size()};
  input.columns[column] = std::move(values);
  return evaluator.evaluate(input).flatten();
}

std::optional<Vector> ColumnFunction::try_apply(Vector values) const {
  try {
    return apply(std::move(values));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) throw;
    return std::nullopt;
  }
}

}  // namespace ogham
