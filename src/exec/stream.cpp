#include "exec/stream.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "exec/generated.h"
#include "exec/spill/spill_space.h"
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

Batches in_pieces(Batch whole) {
  for (std::size_t first = 0; first < whole.rows; first += kBatchRows) {
    co_yield whole.take(Rows::range(first, std::min(kBatchRows, whole.rows - first)));
  }
}

Table collect(BatchStream& input, std::span<const Type> types, const QueryContext& context) {
  QueryContext in_memory = context;
  in_memory.spill = nullptr;
  return collect_some(input, types, 0, in_memory);
}

Table collect_some(BatchStream& input, std::span<const Type> types, std::size_t extra_row_bytes,
                   const QueryContext& context) {
  constexpr std::size_t kRowsMax = std::size_t{1} << 31;
  Table table = {.memory = Reservation(context.memory)};
  // Pieces, unlike one growing array, never take memory that has not been granted yet.
  std::vector<std::vector<Vector>> pieces(types.size());
  std::size_t held_bytes = 0;
  while (const std::optional<Batch> batch = input.next()) {
    context.cancellation.check();
    table.rows.rows += batch->rows;
    if (table.rows.rows > kRowsMax) {
      fail(ErrorKind::kResourceLimit, "A sort or join cannot hold more than {} rows.", kRowsMax);
    }
    for (std::size_t column = 0; column < types.size(); ++column) {
      const Vector& piece = pieces[column].emplace_back(
          concatenate(types[column], std::span(&batch->columns[column], 1)));
      held_bytes += piece.memory_bytes();
    }
    held_bytes += batch->rows * extra_row_bytes;
    table.is_whole = hold_or_spill(table.memory, held_bytes, context);
    if (!table.is_whole) break;
  }
  for (std::size_t column = 0; column < types.size(); ++column) {
    std::size_t bytes = 0;
    for (const Vector& piece : pieces[column]) bytes += piece.memory_bytes();
    Reservation copy(context.memory);
    hold_or_spill(copy, bytes, context);  // One that can spill has left room for this.
    table.rows.columns.push_back(concatenate(types[column], std::exchange(pieces[column], {})));
  }
  return table;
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
