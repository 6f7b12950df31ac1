#include "exec/operators/unnest.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "expr/evaluator.h"
#include "vector/explode.h"
#include "vector/nested_vectors.h"

namespace ogham {

Batches unnest_rows(Stream input, Expr array, QueryContext context) {
  const Evaluator evaluator(array);
  while (std::optional<Batch> batch = input->next()) {
    Vector values = evaluator.evaluate(*batch);
    if (array.type.is_array()) values = unpack_arrays(values);
    if (values.shape() != Vector::Shape::kList) {
      batch->columns.push_back(std::move(values));
      co_yield std::move(*batch);
      continue;
    }
    const std::vector<std::uint32_t> origins = rows_of_elements(values);
    for (std::size_t first = 0; first < origins.size(); first += kBatchRows) {
      context.cancellation.check();
      const std::size_t count = std::min(kBatchRows, origins.size() - first);
      Batch piece = batch->take(Rows::list(origins).slice(first, count));
      piece.columns.push_back(values.elements().take(Rows::range(first, count)));
      co_yield std::move(piece);
    }
  }
}

}  // namespace ogham
