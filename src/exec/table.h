#pragma once

#include <cstddef>
#include <limits>
#include <span>

#include "base/memory_budget.h"
#include "exec/query_context.h"
#include "exec/stream.h"

namespace ogham {

/// Some rows held in one batch, with the memory that they take.
struct Table {
  Batch rows;
  Reservation memory;
  bool is_whole = true;  // Otherwise its input may have more.
};

/// Reads the rest of `input`, whose columns have these types, into flat vectors.
Table collect(BatchStream& input, std::span<const Type> types, const QueryContext& context);

struct Collecting {
  /// Booked with each row, for the caller's use.
  std::size_t extra_row_bytes = 0;
  /// Whether strings that come as ids of small dictionaries may stay ids.
  bool keeps_ids = false;
  /// It also stops once it holds more rows than this.
  std::size_t rows_max = std::numeric_limits<std::size_t>::max();
};

/// The same, but it stops, after at least one batch, when it is time to spill.
Table collect_some(BatchStream& input, std::span<const Type> types, Collecting options,
                   const QueryContext& context);

/// The rows of `input`, with the text that collecting them needs made on all threads.
Stream ready_to_collect(Stream input, const QueryContext& context);

}  // namespace ogham
