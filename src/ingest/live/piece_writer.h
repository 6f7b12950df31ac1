#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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
  /// With the metrics last. Columns that no input has are left out.
  const SinkSpec& spec;
  WorkerPool& pool;
  LiveMemory& memory;
  const Cancellation& cancellation;
  /// A final piece has the spec's types, and bitmap indexes. Any other has the widest of its
  /// inputs' types, and indexes only if it is large enough to gain by them.
  bool is_final = false;
};

/// The places of `inputs`, in groups that agree on the type of every column. A value that is cast
/// only once, to its final type, does not depend on when pieces were merged: 7 is "7", not "7.0".
std::vector<std::vector<std::size_t>> group_by_types(std::span<const PieceInput> inputs);

/// Whether `piece` alone would be written as it is, even as a final one.
bool is_finished(const Piece& piece, const SinkSpec& spec);

SharedPiece make_piece(const PieceRecipe& recipe);

/// Creates the file, without syncing it, and maps it. The caller removes it, after a failure too.
SharedPiece write_piece(const PieceRecipe& recipe, const std::string& path);

}  // namespace ogham
