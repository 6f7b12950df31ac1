#pragma once

#include <cstddef>
#include <functional>

#include "exec/query_context.h"
#include "exec/stream.h"

namespace ogham {

/// What an operator makes of one batch, whatever came before it.
struct Stage {
  /// Called on several threads at once, each with its own `worker`.
  std::function<Batches(Batch rows, std::size_t worker)> apply;
  /// Whether it takes less time than handing a batch to another thread would.
  bool is_trivial = false;
};

/// What `stage` makes of each batch of `input`, in order. Consecutive stages run as one, so that a
/// batch passes through them all while it is in one processor's cache. An error is raised in its
/// turn, so never for rows that are not read.
Stream with_stage(Stream input, Stage stage, const QueryContext& context);

/// The stream that `open` gives when this is first read. Its stages still join those after it.
Stream deferred(std::move_only_function<Stream()> open, const QueryContext& context);

}  // namespace ogham
