#pragma once

#include <cstddef>
#include <generator>
#include <memory>
#include <span>

#include "base/memory_budget.h"
#include "exec/query_context.h"
#include "vector/batch.h"

namespace ogham {

using Stream = std::unique_ptr<BatchStream>;

/// An operator is a coroutine that yields batches, empty ones too if that is convenient. Read one
/// through stream_of or elements_of, never with a loop of your own: see generated.h.
using Batches = std::generator<Batch>;

Stream stream_of(Batches batches);

/// The rows of `whole`, in pieces of the usual size.
Batches in_pieces(Batch whole);

/// Some rows held in flat vectors, with the memory that they take.
struct Table {
  Batch rows;
  Reservation memory;
  bool is_whole = true;  // Otherwise its input may have more.
};

/// Reads the rest of `input`, whose columns have these types.
Table collect(BatchStream& input, std::span<const Type> types, const QueryContext& context);

/// The same, but it stops, after at least one batch, when it is time to spill. Each row is booked
/// with `extra_row_bytes` for the caller's use.
Table collect_some(BatchStream& input, std::span<const Type> types, std::size_t extra_row_bytes,
                   const QueryContext& context);

/// The batches, of which there is at least one, as one batch of flat vectors.
Batch concatenate(std::span<const Batch> batches);
Vector concatenate_column(std::span<const Batch> batches, std::size_t column);

}  // namespace ogham
