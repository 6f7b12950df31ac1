#include "ingest/run_merger.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "vector/order.h"

namespace ogham {
namespace {

/// Compares two flat vectors as sequences of values, NULL first.
template <typename T>
int compare_sequences(const Vector& a, const Vector& b) {
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (is_null_at(a, i) != is_null_at(b, i)) return is_null_at(a, i) ? -1 : 1;
    if (is_null_at(a, i)) continue;
    if (const int order = compare_values(a.values<T>()[i], b.values<T>()[i]); order != 0)
      return order;
  }
  return static_cast<int>(a.size() > b.size()) - static_cast<int>(a.size() < b.size());
}

/// The values of a vector's only row.
Vector values_of(const Vector& row) {
  return row.is_multi_value() ? row.elements().flatten() : row.flatten();
}

}  // namespace

bool has_types_of(const Segment& run, const SinkSpec& spec) {
  return std::ranges::all_of(spec.columns, [&](const StoredColumn& wanted) {
    const Column* column = run.find_column(wanted.field.name);
    return column == nullptr || column->type() == wanted.field.type;
  });
}

Batch read_rows(const Segment& run, const SinkSpec& spec, Rows rows) {
  Batch batch = {.rows = rows.size()};
  for (const StoredColumn& stored : spec.columns) {
    const Column* column = run.find_column(stored.field.name);
    batch.columns.push_back(column == nullptr ? Vector::constant(stored.field.type, {}, rows.size())
                                              : column->read(rows));
  }
  return batch;
}

Vector RunMerger::Cursor::read(std::size_t column, Type type, Rows rows) const {
  return columns[column] == nullptr ? Vector::constant(type, {}, rows.size())
                                    : columns[column]->read(rows);
}

RunMerger::RunMerger(const SinkSpec& spec, std::span<const std::shared_ptr<const Segment>> runs,
                     Interval interval)
    : spec_(&spec) {
  for (const std::shared_ptr<const Segment>& run : runs) {
    const PackedInts& times = *run->find_column(kTimeColumn)->packed();
    Cursor cursor{.run = run,
                  .next = times.lower_bound(interval.start),
                  .end = times.lower_bound(interval.end)};
    if (cursor.next == cursor.end) continue;
    for (const StoredColumn& column : spec.columns)
      cursor.columns.push_back(run->find_column(column.field.name));
    cursors_.push_back(std::move(cursor));
  }
}

int RunMerger::compare(Place a, Place b) const {
  int order = compare_values(a.cursor->columns[0]->packed()->at(a.row),
                             b.cursor->columns[0]->packed()->at(b.row));
  for (std::size_t column = 1; order == 0 && column < spec_->columns.size(); ++column) {
    if (spec_->columns[column].is_metric()) continue;
    const Type type = spec_->columns[column].field.type;
    const Vector left = values_of(a.cursor->read(column, type, Rows::range(a.row, 1)));
    const Vector right = values_of(b.cursor->read(column, type, Rows::range(b.row, 1)));
    order = with_storage(type, [&]<typename T>() { return compare_sequences<T>(left, right); });
  }
  return order;
}

std::vector<Batch> RunMerger::next(std::size_t rows_max) {
  // Each run offers its share of rows. The step ends at the lowest key at which an offer ends
  // while its run goes on.
  const std::size_t share = std::max<std::size_t>(rows_max / cursors_.size(), 1);
  std::optional<Place> last;
  for (const Cursor& cursor : cursors_) {
    if (cursor.end - cursor.next <= share) continue;
    const Place offer_end{.cursor = &cursor, .row = cursor.next + share - 1};
    if (!last || compare(offer_end, *last) < 0) last = offer_end;
  }

  std::vector<Batch> batches;
  for (Cursor& cursor : cursors_) {
    const auto offered = std::views::iota(cursor.next, std::min(cursor.next + share, cursor.end));
    const auto taken_end = std::ranges::partition_point(offered, [&](std::size_t row) {
      return !last || compare({.cursor = &cursor, .row = row}, *last) <= 0;
    });
    const auto taken = static_cast<std::size_t>(taken_end - offered.begin());
    if (taken == 0) continue;
    batches.push_back(read_rows(*cursor.run, *spec_, Rows::range(cursor.next, taken)));
    cursor.next += taken;
  }
  std::erase_if(cursors_, [](const Cursor& cursor) { return cursor.next == cursor.end; });
  return batches;
}

}  // namespace ogham
