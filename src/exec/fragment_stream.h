#pragma once

#include <cstdint>
#include <optional>

#include "plan/fragment.h"
#include "vector/batch.h"

namespace ogham {

/// Part of a server's answer to a fragment. A plain value.
///
/// Rows in no stated order come slice after slice, and the same from any server. A piece without
/// rows then says that the slices before its own are done. Groups that are kept apart come as one
/// piece for each slice, with rows or without.
struct FragmentPiece {
  Batch rows;
  std::optional<std::uint32_t> slice;  // Its place in the request, if the rows are of one slice.
  bool finished = false;               // Whether aggregates come as values, not as states.
};

/// One server's answer, for one thread at a time. Dropping it abandons the rest.
class FragmentStream {
 public:
  virtual ~FragmentStream() = default;

  /// Nothing at the end, however often it is asked.
  virtual std::optional<FragmentPiece> next() = 0;

  /// Complete once the stream has ended.
  virtual FragmentStats stats() const = 0;
};

}  // namespace ogham
