#include "exec/operators/window.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "exec/operators/compare_rows.h"
#include "exec/operators/frame_aggregate.h"
#include "exec/operators/operators.h"
#include "exec/operators/sort_rows.h"
#include "exec/pipeline.h"
#include "exec/table.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

/// For each of some sorted rows, those that tie with it in `keys`.
std::vector<Frame> find_ties(const Batch& rows, std::span<const SortKey> keys) {
  std::vector<Frame> ties;
  ties.reserve(rows.rows);
  std::vector<std::uint32_t> changes = list_changes(rows, keys);
  changes.push_back(static_cast<std::uint32_t>(rows.rows));
  for (const auto [first, end] : changes | std::views::pairwise) {
    for (std::uint32_t row = first; row < end; ++row) ties.push_back({.first = first, .end = end});
  }
  return ties;
}

/// The first tiles take the rows that are left over.
std::int64_t tile_of(std::int64_t place, std::int64_t rows, std::int64_t tiles) {
  const std::int64_t size = rows / tiles;
  const std::int64_t in_larger = (rows % tiles) * (size + 1);
  return 1 +
         (place < in_larger ? place / (size + 1) : (rows % tiles) + ((place - in_larger) / size));
}

/// Computes calls over rows that are in the order of a step's keys.
class Windows {
 public:
  Windows(const Batch& keys, const WindowStep& step, const QueryContext& context)
      : rows_(static_cast<std::uint32_t>(keys.rows)),
        partitions_(find_ties(keys, std::span(step.order).first(step.partition_keys))),
        peers_(find_ties(keys, step.order)),
        context_(context) {}

  /// `args` are the call's arguments, and its filter if it has one.
  Vector compute(const WindowCall& window, std::span<const Vector> args) const {
    const WindowFunction* function = find_window_function(window.call.function);
    if (function == nullptr) {
      std::vector<Frame> frames(rows_);
      for (std::uint32_t row = 0; row < rows_; ++row) frames[row] = frame_of(row, window.frame);
      return aggregate_frames(window.call, args, frames, context_);
    }
    switch (function->kind) {
      case WindowKind::kLag:
        return neighbours(args[0], -constant_of(args[1]), args[2]);
      case WindowKind::kLead:
        return neighbours(args[0], constant_of(args[1]), args[2]);
      case WindowKind::kFirstValue:
      case WindowKind::kLastValue:
        return frame_ends(args[0], window.frame, function->kind);
      default:
        return ranks(function->kind, args);
    }
  }

 private:
  static std::int64_t constant_of(const Vector& arg) {
    return std::get<std::int64_t>(arg.value_at(0));
  }

  template <typename Body>
  Vector for_each_row(Type type, Body body) const {
    Vector result = Vector::flat(type, rows_);
    const auto values = result.mutable_values<decltype(body(0U))>();
    for (std::uint32_t row = 0; row < rows_; ++row) values[row] = body(row);
    return result;
  }

  Vector ranks(WindowKind kind, std::span<const Vector> args) const {
    const auto place = [this](std::uint32_t row) -> std::int64_t {
      return row - partitions_[row].first;
    };
    if (kind == WindowKind::kPercentRank) {
      return for_each_row(kDoubleType, [&](std::uint32_t row) {
        return static_cast<double>(place(peers_[row].first)) /
               std::max(partitions_[row].size() - 1, 1U);
      });
    }
    if (kind == WindowKind::kCumeDist) {
      return for_each_row(kDoubleType, [&](std::uint32_t row) {
        return static_cast<double>(place(peers_[row].end - 1) + 1) / partitions_[row].size();
      });
    }
    if (kind == WindowKind::kNtile) {
      return for_each_row(kLongType, [&, tiles = constant_of(args[0])](std::uint32_t row) {
        return tile_of(place(row), partitions_[row].size(), tiles);
      });
    }
    if (kind == WindowKind::kDenseRank) {
      std::int64_t rank = 0;
      return for_each_row(kLongType, [&](std::uint32_t row) {
        if (row == peers_[row].first) rank = place(row) == 0 ? 1 : rank + 1;
        return rank;
      });
    }
    return for_each_row(kLongType, [&](std::uint32_t row) {
      return place(kind == WindowKind::kRank ? peers_[row].first : row) + 1;
    });
  }

  /// A row so far from `row`, which may be no row at all.
  std::int64_t moved(std::uint32_t row, std::int64_t distance) const {
    return row + std::clamp<std::int64_t>(distance, -std::int64_t{rows_}, rows_);
  }

  Frame frame_of(std::uint32_t row, const WindowFrame& frame) const {
    const Frame partition = partitions_[row];
    const auto within = [partition](std::int64_t place) {
      return static_cast<std::uint32_t>(
          std::clamp<std::int64_t>(place, partition.first, partition.end));
    };
    Frame found = partition;
    if (frame.first) {
      found.first = frame.counts_rows ? within(moved(row, *frame.first)) : peers_[row].first;
    }
    if (frame.last) {
      found.end = frame.counts_rows ? within(moved(row, *frame.last) + 1) : peers_[row].end;
    }
    return {.first = found.first, .end = std::max(found.first, found.end)};
  }

  /// For each row, the value in the row that `source` gives, or else its own fallback.
  template <typename Source>
  Vector pick(const Vector& values, const Vector& fallbacks, const Source& source) const {
    std::vector<std::uint32_t> picked(rows_);
    for (std::uint32_t row = 0; row < rows_; ++row) picked[row] = source(row).value_or(rows_ + row);
    return concatenate(values.type(), std::array{values, fallbacks}).take(Rows::list(picked));
  }

  Vector neighbours(const Vector& values, std::int64_t distance, const Vector& fallbacks) const {
    return pick(values, fallbacks, [&](std::uint32_t row) -> std::optional<std::uint32_t> {
      const std::int64_t other = moved(row, distance);
      if (other < partitions_[row].first || other >= partitions_[row].end) return std::nullopt;
      return other;
    });
  }

  Vector frame_ends(const Vector& values, const WindowFrame& frame, WindowKind kind) const {
    return pick(values, Vector::constant(values.type(), {}, rows_),
                [&](std::uint32_t row) -> std::optional<std::uint32_t> {
                  const Frame found = frame_of(row, frame);
                  if (found.size() == 0) return std::nullopt;
                  return kind == WindowKind::kFirstValue ? found.first : found.end - 1;
                });
  }

  std::uint32_t rows_;
  std::vector<Frame> partitions_;  // By row, as are the peers.
  std::vector<Frame> peers_;
  const QueryContext& context_;
};

/// The keys, the input's columns, and then each call's arguments and filter.
std::vector<Expr> held_columns(std::span<const Type> types, const WindowStep& step) {
  std::vector<Expr> columns = step.keys;
  for (std::size_t i = 0; i < types.size(); ++i) columns.push_back(make_column(i, types[i]));
  for (const WindowCall& window : step.calls) columns.append_range(inputs_of(window.call));
  return columns;
}

/// Cuts sorted rows into stretches of whole partitions, so that they need not all be in memory.
class Stretches final : public BatchStream {
 public:
  Stretches(Stream sorted, std::span<const SortKey> partition_keys)
      : sorted_(std::move(sorted)), keys_(partition_keys) {}

  void start_next() { last_.reset(); }

  /// A stretch is one batch, and the rest of the partition in which that ends.
  std::optional<Batch> next() override {
    if (!waiting_) waiting_ = sorted_->next();
    if (!waiting_) return std::nullopt;
    const auto rows = std::views::iota(0U, static_cast<std::uint32_t>(waiting_->rows));
    const auto continues = [this](std::uint32_t row) {
      return !last_ || compare_rows(*last_, 0, *waiting_, row, keys_) == 0;
    };
    const std::size_t count = std::ranges::partition_point(rows, continues) - rows.begin();
    if (count == 0) return std::nullopt;
    const Batch batch = *std::exchange(waiting_, std::nullopt);
    if (count < batch.rows) waiting_ = batch.take(Rows::range(count, batch.rows - count));
    last_ = batch.take(Rows::range(count - 1, 1));
    return batch.take(Rows::range(0, count));
  }

 private:
  Stream sorted_;
  std::span<const SortKey> keys_;
  std::optional<Batch> last_;  // The last row of this stretch so far.
  std::optional<Batch> waiting_;
};

Batches whole_partitions(Stream sorted, std::vector<Type> types, std::vector<SortKey> keys,
                         QueryContext context) {
  for (Stretches stretches(std::move(sorted), keys);; stretches.start_next()) {
    Batch rows = collect(stretches, types, context).rows;
    if (rows.rows == 0) break;
    co_yield std::move(rows);
  }
}

/// `held` has the held columns of whole partitions, and the input has `width` columns.
Batches with_windows(Batch held, std::size_t width, const WindowStep& step, QueryContext context) {
  constexpr std::size_t kWorkingBytesPerRow = 64;
  Reservation memory(context.memory);
  memory.resize(held.memory_bytes() + (held.rows * kWorkingBytesPerRow));

  const Windows windows(held, step, context);
  std::span<const Vector> rest = std::span(held.columns).subspan(step.keys.size());
  Batch result = {.columns = {std::from_range, rest.first(width)}, .rows = held.rows};
  rest = rest.subspan(width);
  for (const WindowCall& window : step.calls) {
    context.cancellation.check();
    const std::size_t inputs = window.call.args.size() + (window.call.filter ? 1 : 0);
    const Vector& values = result.columns.emplace_back(windows.compute(window, rest.first(inputs)));
    memory.resize(memory.bytes() + values.memory_bytes());
    rest = rest.subspan(inputs);
  }
  co_yield std::ranges::elements_of(in_pieces(std::move(result)));
}

}  // namespace

Stream window_rows(Stream input, std::span<const Type> types, const WindowStep& step,
                   const QueryContext& context) {
  const std::vector<Expr> columns = held_columns(types, step);
  const std::vector<Type> held_types(std::from_range, columns | std::views::transform(&Expr::type));
  Stream rows = project_rows(std::move(input), columns, context);
  if (!step.order.empty()) {
    rows = stream_of(sort_rows(std::move(rows), held_types, step.order, std::nullopt, context));
  }
  const std::vector<SortKey> partition_keys(std::from_range,
                                            std::span(step.order).first(step.partition_keys));
  const auto compute = [width = types.size(), step, context](Batch held, std::size_t /*worker*/) {
    return with_windows(std::move(held), width, step, context);
  };
  return with_stage(
      stream_of(whole_partitions(std::move(rows), held_types, partition_keys, context)),
      {.apply = compute}, context);
}

}  // namespace ogham
