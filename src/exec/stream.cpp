#include "exec/stream.h"

#include <algorithm>
#include <utility>

#include "exec/generated.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

class GeneratedStream final : public BatchStream {
 public:
  explicit GeneratedStream(Batches batches) : batches_(std::move(batches)) {}

  std::optional<Batch> next() override {
    std::optional<Batch> batch = batches_.next();
    while (batch && batch->rows == 0) batch = batches_.next();
    return batch;
  }

 private:
  Generated<Batch> batches_;
};

}  // namespace

Stream stream_of(Batches batches) {
  return std::make_unique<GeneratedStream>(std::move(batches));
}

std::vector<Batch> read_batches(Batches batches) {
  std::vector<Batch> all;
  GeneratedStream stream(std::move(batches));
  while (std::optional<Batch> batch = stream.next()) all.push_back(std::move(*batch));
  return all;
}

Batches batches_of(std::vector<Batch> batches) {
  for (Batch& batch : batches) co_yield std::move(batch);
}

Batches in_pieces(Batch whole) {
  for (std::size_t first = 0; first < whole.rows; first += kBatchRows) {
    co_yield whole.take(Rows::range(first, std::min(kBatchRows, whole.rows - first)));
  }
}

Batch concatenate(std::span<const Batch> batches) {
  Batch whole;
  for (const Batch& batch : batches) whole.rows += batch.rows;
  for (std::size_t column = 0; column < batches[0].columns.size(); ++column) {
    whole.columns.push_back(concatenate_column(batches, column));
  }
  return whole;
}

Vector concatenate_column(std::span<const Batch> batches, std::size_t column) {
  std::vector<Vector> pieces;
  pieces.reserve(batches.size());
  for (const Batch& batch : batches) pieces.push_back(batch.columns[column]);
  return concatenate(pieces[0].type(), pieces);
}

}  // namespace ogham
