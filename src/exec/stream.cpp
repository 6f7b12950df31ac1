#include "exec/stream.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/error.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

/// An exception that leaves the outermost generator does so in mid-resumption, after which code
/// that clang has optimised destroys the frame wrongly. Nested generators end in good order.
Batches catching(Batches batches, std::exception_ptr* failure) {
  try {
    co_yield std::ranges::elements_of(std::move(batches));
  } catch (...) {
    *failure = std::current_exception();
  }
}

class GeneratedStream final : public BatchStream {
 public:
  explicit GeneratedStream(Batches batches) : batches_(catching(std::move(batches), &failure_)) {}

  std::optional<Batch> next() override {
    while (advance()) {
      Batch batch = **position_;
      if (batch.rows > 0) return batch;
    }
    if (failure_) std::rethrow_exception(failure_);
    return std::nullopt;
  }

 private:
  bool advance() {
    if (!position_) {
      position_ = batches_.begin();
    } else if (*position_ != batches_.end()) {
      ++*position_;
    }
    return *position_ != batches_.end();
  }

  std::exception_ptr failure_;
  Batches batches_;
  std::optional<std::ranges::iterator_t<Batches>> position_;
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
  // Pieces, unlike one growing array, never take memory that has not been granted yet.
  std::vector<std::vector<Vector>> pieces(types.size());
  while (const std::optional<Batch> batch = input.next()) {
    context.cancellation.check();
    table.rows.rows += batch->rows;
    if (table.rows.rows > kRowsMax) {
      fail(ErrorKind::kResourceLimit, "A sort or join cannot hold more than {} rows.", kRowsMax);
    }
    for (std::size_t column = 0; column < types.size(); ++column) {
      const Vector& piece = pieces[column].emplace_back(
          concatenate(types[column], std::span(&batch->columns[column], 1)));
      table.memory.resize(table.memory.bytes() + piece.memory_bytes());
    }
  }
  for (std::size_t column = 0; column < types.size(); ++column) {
    std::size_t bytes = 0;
    for (const Vector& piece : pieces[column]) bytes += piece.memory_bytes();
    Reservation copy(context.memory);
    copy.resize(bytes);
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
