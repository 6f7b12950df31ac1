#include "ingest/row_buffer.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "ingest/row_order.h"

namespace ogham {
namespace {

constexpr std::size_t kRowsPerSortTask = 64 * 1024;

std::vector<KeyedItem> in_order_of(const ColumnBuffer& column, std::size_t rows) {
  std::vector<KeyedItem> items(rows);
  for (std::uint32_t row = 0; row < rows; ++row) items[row].number = row;
  column.set_keys(items);
  sort_items(items);
  return items;
}

/// Finishes sorting items that are in order of time. Each key is looked at only for the rows that
/// tie on all before it.
void break_ties(std::span<KeyedItem> items, std::span<const ColumnBuffer* const> dimensions) {
  std::vector<Tie> ties;
  find_ties(items, 0, ties);
  while (!ties.empty()) {
    const Tie tie = ties.back();
    ties.pop_back();
    if (tie.next_key == dimensions.size()) {
      mark_as_equal(tie.items);
      continue;
    }
    dimensions[tie.next_key]->set_keys(tie.items);
    sort_items(tie.items);
    find_ties(tie.items, tie.next_key + 1, ties);
  }
}

/// Cuts items that are in order of time into shares, never between equal times.
std::vector<std::span<KeyedItem>> share_out(std::span<KeyedItem> items) {
  std::vector<std::span<KeyedItem>> shares;
  while (!items.empty()) {
    std::size_t size = std::min(kRowsPerSortTask, items.size());
    while (size < items.size() && items[size].ties_with(items[size - 1])) ++size;
    shares.push_back(items.first(size));
    items = items.subspan(size);
  }
  return shares;
}

std::unique_ptr<ColumnBuffer> retyped(ColumnBuffer& values, std::size_t rows, const Field& field) {
  values.seal();
  std::unique_ptr<ColumnBuffer> wider = make_column_buffer(field, rows);
  for_each_batch(rows, [&](std::size_t first, std::size_t count) {
    wider->append(values.take(consecutive_rows(first, count)));
  });
  return wider;
}

}  // namespace

void RowBuffer::append(std::span<const Batch> batches) {
  follow_spec();
  for_each_column([&](std::size_t column) {
    for (const Batch& batch : batches) {
      const Type type = spec_->columns[column].field.type;
      columns_[column]->append(column < batch.columns.size()
                                   ? batch.columns[column]
                                   : Vector::constant(type, {}, batch.rows));
    }
    column_bytes_[column] = columns_[column]->memory_bytes();
  });
  for (const Batch& batch : batches) rows_ += batch.rows;
}

void RowBuffer::follow_spec() {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const Field& field = spec_->columns[column].field;
    if (columns_[column]->type() != field.type)
      columns_[column] = retyped(*columns_[column], rows_, field);
  }
  for (const StoredColumn& column : spec_->columns | std::views::drop(columns_.size())) {
    std::unique_ptr<ColumnBuffer> buffer = make_column_buffer(column.field);
    for_each_batch(rows_, [&](std::size_t, std::size_t count) {
      buffer->append(Vector::constant(column.field.type, {}, count));
    });
    column_bytes_.push_back(buffer->memory_bytes());
    columns_.push_back(std::move(buffer));
  }
}

void RowBuffer::for_each_column(const std::function<void(std::size_t)>& task) const {
  std::vector<std::size_t> columns(columns_.size());
  std::ranges::iota(columns, 0);
  std::ranges::stable_sort(columns, std::greater(), [this](std::size_t column) {
    // A byte of strings is much more work than a byte of numbers.
    return column_bytes_[column] *
           (spec_->columns[column].field.type.storage() == Storage::kString ? 4 : 1);
  });
  pool_->run(columns.size(), [&](std::size_t index, std::size_t) { task(columns[index]); });
}

std::size_t RowBuffer::peak_bytes() const {
  const std::size_t held = std::reduce(column_bytes_.begin(), column_bytes_.end());
  return (2 * held) + (rows_ * (sizeof(KeyedItem) + (2 * sizeof(std::uint32_t))));
}

void RowBuffer::sort() {
  follow_spec();
  std::vector<KeyedItem> items;
  for_each_column([&](std::size_t column) {
    columns_[column]->seal();
    if (column == 0) items = in_order_of(*columns_[0], rows_);
  });

  std::vector<const ColumnBuffer*> dimensions;
  for (std::size_t column = 1; column < columns_.size(); ++column) {
    if (!spec_->columns[column].is_metric()) dimensions.push_back(columns_[column].get());
  }
  const std::vector<std::span<KeyedItem>> shares = share_out(items);
  pool_->run(shares.size(),
             [&](std::size_t share, std::size_t) { break_ties(shares[share], dimensions); });

  order_.reserve(rows_);
  for (const KeyedItem& item : items) {
    if (!spec_->rollup || item.tie_break == kNewKey) order_.push_back(item.number);
  }
  if (order_.size() < rows_) roll_up(items);
}

void RowBuffer::roll_up(std::span<const KeyedItem> sorted) {
  const RowGroups groups = group_rows(sorted);
  for_each_column([&](std::size_t column) {
    const StoredColumn& metric = spec_->columns[column];
    if (metric.is_metric()) columns_[column] = combine(metric, *columns_[column], groups);
  });
}

RowBuffer::Selection RowBuffer::within(Interval interval) const {
  const auto time_of = [this](std::uint32_t row) {
    return columns_[0]->take({&row, 1}).values<Millis>()[0];
  };
  const auto first = std::ranges::lower_bound(order_, interval.start, {}, time_of);
  return {first, std::ranges::lower_bound(first, order_.end(), interval.end, {}, time_of)};
}

RowBuffer RowBuffer::copy_of(Selection rows) const {
  RowBuffer copy(*spec_, *pool_);
  copy.follow_spec();
  for_each_column([&](std::size_t column) {
    for_each_batch(rows.size(), [&](std::size_t first, std::size_t count) {
      copy.columns_[column]->append(columns_[column]->take(rows.subspan(first, count)));
    });
    copy.column_bytes_[column] = copy.columns_[column]->memory_bytes();
  });
  copy.rows_ = rows.size();
  return copy;
}

std::vector<EncodedColumn> RowBuffer::encode(Selection rows, Purpose purpose) const {
  const bool is_queried = purpose == Purpose::kQueries;
  std::vector<EncodedColumn> encoded(columns_.size());
  for_each_column([&](std::size_t column) {
    encoded[column] = columns_[column]->encode(
        rows, {.index = is_queried && spec_->columns[column].indexed, .paths = is_queried});
  });
  std::vector<EncodedColumn> stored;
  for (const bool metrics : {false, true}) {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (spec_->columns[column].is_metric() == metrics)
        stored.push_back(std::move(encoded[column]));
    }
  }
  return stored;
}

}  // namespace ogham
