#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/time.h"
#include "base/worker_pool.h"
#include "ingest/column_buffer.h"
#include "ingest/sink_spec.h"
#include "vector/batch.h"

namespace ogham {

/// What a file of rows is for. A run is only read again, in order, by the task that sorts it.
enum class Purpose : std::uint8_t { kRun, kQueries };

/// Rows that wait in memory to be written: first appended, then sorted, then read. `spec` and
/// `pool` must outlive it. The spec may gain columns, and widen their types, until the rows are
/// sorted.
class RowBuffer {
 public:
  /// Some of the sorted rows, as numbers that only this buffer understands.
  using Selection = std::span<const std::uint32_t>;

  RowBuffer(const SinkSpec& spec, WorkerPool& pool) : spec_(&spec), pool_(&pool) {}

  /// The batches have the spec's columns, or the first few of them; the rest are NULL.
  void append(std::span<const Batch> batches);

  /// How many rows were appended.
  std::size_t rows() const { return rows_; }

  /// What these rows take, and what sorting and encoding them will add.
  std::size_t peak_bytes() const;

  /// Puts the rows in order, and rolls them up if the spec says so.
  void sort();

  Selection all() const { return order_; }
  Selection within(Interval interval) const;

  /// A buffer of the given rows, to which more can be appended.
  RowBuffer copy_of(Selection rows) const;

  /// The columns of a segment of the given rows: the time, the dimensions, the metrics.
  std::vector<EncodedColumn> encode(Selection rows, Purpose purpose) const;

 private:
  void follow_spec();
  /// Runs `task` for each column, starting with the largest so that the threads finish together.
  void for_each_column(const std::function<void(std::size_t column)>& task) const;
  void roll_up(std::span<const KeyedItem> sorted);

  const SinkSpec* spec_;
  WorkerPool* pool_;
  std::vector<std::unique_ptr<ColumnBuffer>> columns_;
  std::vector<std::size_t> column_bytes_;
  std::size_t rows_ = 0;
  std::vector<std::uint32_t> order_;
};

}  // namespace ogham
