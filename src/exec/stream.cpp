#include "exec/stream.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

class GeneratedStream final : public BatchStream {
 public:
  explicit GeneratedStream(Batches batches) : batches_(std::move(batches)) {}

  std::optional<Batch> next() override {
    while (!ended_) {
      ended_ = true;  // Stays so if the coroutine throws, as it must not be resumed then.
      if (position_) {
        ++*position_;
      } else {
        position_ = batches_.begin();
      }
      if (*position_ == batches_.end()) break;
      ended_ = false;
      Batch batch = **position_;
      if (batch.rows > 0) return batch;
    }
    return std::nullopt;
  }

 private:
  Batches batches_;
  std::optional<std::ranges::iterator_t<Batches>> position_;
  bool ended_ = false;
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
  constexpr std::size_t kRowsMax = std::size_t{1} << 31;
  Table table = {.memory = Reservation(context.memory)};
  std::vector<VectorBuilder> builders(types.begin(), types.end());
  while (const std::optional<Batch> batch = input.next()) {
    context.cancellation.check();
    std::size_t bytes = 0;
    for (std::size_t column = 0; column < builders.size(); ++column) {
      builders[column].append_rows(batch->columns[column]);
      bytes += builders[column].memory_bytes();
    }
    table.memory.resize(bytes);
    table.rows.rows += batch->rows;
    if (table.rows.rows > kRowsMax) {
      fail(ErrorKind::kResourceLimit, "A sort or join cannot hold more than {} rows.", kRowsMax);
    }
  }
  for (VectorBuilder& builder : builders) table.rows.columns.push_back(builder.finish());
  return table;
}

Batch concatenate(std::span<const Batch> batches) {
  Batch whole;
  for (const Batch& batch : batches) whole.rows += batch.rows;
  for (std::size_t column = 0; column < batches[0].columns.size(); ++column) {
    VectorBuilder builder(batches[0].columns[column].type());
    for (const Batch& batch : batches) builder.append_rows(batch.columns[column]);
    whole.columns.push_back(builder.finish());
  }
  return whole;
}

}  // namespace ogham
