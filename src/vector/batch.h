#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "vector/rows.h"
#include "vector/vector.h"

namespace ogham {

class WireReader;
class WireWriter;

/// How many rows operators aim to pass at once: few enough to stay in the processor's cache.
constexpr std::size_t kBatchRows = 2048;

/// Some rows, by column. There may be rows but no columns.
struct Batch {
  std::vector<Vector> columns;
  std::size_t rows = 0;

  Batch take(Rows selected) const;
  std::size_t memory_bytes() const;
};

/// A result that is computed as it is read, by one thread at a time. Dropping it abandons the rest.
class BatchStream {
 public:
  virtual ~BatchStream() = default;

  /// The next batch, which has at least one row; nothing at the end, however often it is asked.
  virtual std::optional<Batch> next() = 0;
};

/// Sends values, never dictionary ids.
void to_wire(WireWriter& writer, const Vector& vector);
void from_wire(WireReader& reader, Vector& vector);
void to_wire(WireWriter& writer, const Batch& batch);
void from_wire(WireReader& reader, Batch& batch);

}  // namespace ogham
