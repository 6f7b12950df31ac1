#pragma once

#include <cstddef>
#include <generator>
#include <memory>
#include <span>
#include <vector>

#include "vector/batch.h"

namespace ogham {

using Stream = std::unique_ptr<BatchStream>;

/// An operator is a coroutine that yields batches, empty ones too if that is convenient. Read one
/// through stream_of or elements_of, never with a loop of your own: see generated.h.
using Batches = std::generator<Batch>;

Stream stream_of(Batches batches);

/// Runs an operator to its end.
std::vector<Batch> read_batches(Batches batches);
Batches batches_of(std::vector<Batch> batches);

/// The rows of `whole`, in pieces of the usual size.
Batches in_pieces(Batch whole);

/// The batches, of which there is at least one, as one batch of flat vectors.
Batch concatenate(std::span<const Batch> batches);
Vector concatenate_column(std::span<const Batch> batches, std::size_t column);

}  // namespace ogham
