#pragma once

#include <cstddef>
#include <functional>

#include "exec/query_context.h"
#include "exec/stream.h"

// Streams are read by one thread. Their batches are made on many, a wave at a time.

namespace ogham {

/// How many batches to make in the next wave. It starts at one and doubles, so that a reader who
/// wants few rows waits for little more, up to what the processors' caches hold.
class WaveSize {
 public:
  explicit WaveSize(const QueryContext& context);

  std::size_t batches() const { return batches_; }
  std::size_t bytes_max() const { return bytes_max_; }

  void note_wave(std::size_t batches, std::size_t bytes);

 private:
  std::size_t batches_max_;
  std::size_t bytes_max_;
  std::size_t batches_ = 1;
};

/// How many batches a worker takes from a wave at once.
constexpr std::size_t kBatchesPerTask = 4;

using MakeBatch = std::function<Batch(std::size_t index, std::size_t worker)>;

/// Yields what `make` gives for each index below `count`, in order. An error is raised in its
/// turn, so never for rows that are not read. `size` outlives the result.
Batches make_in_waves(std::size_t count, MakeBatch make, WaveSize& size, QueryContext context);

}  // namespace ogham
