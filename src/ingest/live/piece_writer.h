#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/cancellation.h"
#include "base/worker_pool.h"
#include "ingest/live/piece.h"
#include "ingest/sink_spec.h"
#include "vector/vector.h"

// Makes one piece of rows from several places. It works a column at a time, so it needs memory for
// the order of the rows and for few of their values.

namespace ogham {

/// Some rows, in any order.
struct PieceInput {
  std::size_t rows = 0;
  std::span<const Field> fields;
  /// The values at ascending rows; nothing if it has no such column. Thread-safe.
  std::function<std::optional<Vector>(std::string_view name, Rows rows)> read;

  /// The piece must outlive the result.
  static PieceInput of(const Piece& piece);
};

struct PieceRecipe {
  std::span<const PieceInput> inputs;
  /// With the metrics last. Values are cast to its types, and columns that no input has are left
  /// out.
  const SinkSpec& spec;
  WorkerPool& pool;
  LiveMemory& memory;
  const Cancellation& cancellation;
  /// Otherwise a piece gets bitmap indexes only if it is large enough to gain by them.
  bool always_indexed = false;
};

/// Whether `piece` alone would be written as it is, even if always indexed.
bool is_finished(const Piece& piece, const SinkSpec& spec);

SharedPiece make_piece(const PieceRecipe& recipe);

/// Creates the file, without syncing it, and maps it. The caller removes it, after a failure too.
SharedPiece write_piece(const PieceRecipe& recipe, const std::string& path);

}  // namespace ogham
