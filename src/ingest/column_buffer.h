#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "ingest/sink_spec.h"
#include "segment/sorting.h"
#include "segment/writer.h"
#include "vector/vector.h"

namespace ogham {

/// One column of rows that wait in memory. One thread fills and seals it; any number may then read.
class ColumnBuffer {
 public:
  virtual ~ColumnBuffer() = default;

  virtual Type type() const = 0;

  /// Takes a vector of any shape and of this type or one that widens to it, and keeps nothing of
  /// it.
  virtual void append(const Vector& values) = 0;
  virtual std::size_t memory_bytes() const = 0;

  virtual void seal() = 0;

  /// Gives each item the key that puts the row of its number in order, NULL first.
  virtual void set_keys(std::span<KeyedItem> items) const = 0;
  virtual Vector take(std::span<const std::uint32_t> rows) const = 0;
  virtual EncodedColumn encode(std::span<const std::uint32_t> rows, Shortcuts shortcuts) const = 0;
};

std::unique_ptr<ColumnBuffer> make_column_buffer(const Field& field, std::size_t rows_expected = 0);

}  // namespace ogham
