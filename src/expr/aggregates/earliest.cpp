#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/text_cursor.h"
#include "expr/aggregates/families.h"
#include "expr/aggregates/support.h"
#include "expr/aggregates/timed_values.h"
#include "expr/conversion.h"
#include "vector/order.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

enum class End : std::uint8_t { kEarliest, kLatest };

/// A row's values: several if it is a multi-value row, and none for NULL.
using Cell = std::vector<Value>;

Cell cell_at(const Vector& values, std::uint32_t row) {
  const bool is_list = values.is_multi_value();
  const std::uint32_t first = is_list ? values.offsets()[row] : row;
  const std::uint32_t end = is_list ? values.offsets()[row + 1] : row + 1;
  Cell cell;
  for (std::uint32_t at = first; at < end; ++at) {
    cell.push_back((is_list ? values.elements() : values).value_at(at));
  }
  if (cell.size() == 1 && is_null(cell.front())) cell.clear();
  return cell;
}

bool is_less(const Value& a, const Value& b) {
  const auto* left = std::get_if<double>(&a);
  const auto* right = std::get_if<double>(&b);
  return left != nullptr && right != nullptr ? compare_values(*left, *right) < 0 : a < b;
}

std::size_t bytes_of(const Cell& cell) {
  std::size_t bytes = cell.capacity() * sizeof(Value);
  for (const Value& value : cell) {
    if (const auto* text = std::get_if<std::string>(&value)) bytes += text->size();
  }
  return bytes;
}

/// The value at one end of time. Its state is that value and its time.
class ValueAtEnd final : public Accumulator {
 public:
  /// `result` may be a timed value.
  ValueAtEnd(End end, Type result)
      : end_(end), type_(untimed(result)), keeps_time_(result.is_state()) {}

  void resize(std::size_t groups) override {
    times_.resize(groups);
    seen_.resize(groups);
    cells_.resize(groups);
  }

  void update(GroupIds groups, std::span<const Vector> args) override {
    if (is_timed(args[0].type())) {
      merge(groups, split_timed(args[0]));
    } else {
      merge(groups, args);
    }
  }

  // Times first, so that only the winners' values are read.
  void merge(GroupIds groups, std::span<const Vector> args) override {
    const Vector flat_times = args[1].flatten();
    if (flat_times.is_multi_value()) {
      fail(ErrorKind::kInvalidInput, "A row has several times for EARLIEST_BY or LATEST_BY.");
    }
    const std::span<const Millis> times = flat_times.values<Millis>();
    const std::span<const std::uint8_t> nulls = flat_times.nulls();
    const auto has_time = [&](std::size_t row) { return nulls.empty() || nulls[row] == 0; };
    for (std::uint32_t row = 0; row < times.size(); ++row) {
      if (has_time(row)) consider(groups[row], times[row]);
    }
    std::vector<std::uint32_t> winners;
    for (std::uint32_t row = 0; row < times.size(); ++row) {
      if (has_time(row) && times[row] == times_[groups[row]]) winners.push_back(row);
    }
    if (winners.empty()) return;
    const Vector values = args[0].take(Rows::list(winners)).flatten();
    for (std::uint32_t i = 0; i < winners.size(); ++i)
      offer(groups[winners[i]], cell_at(values, i));
  }

  std::vector<Vector> states(Rows groups) override {
    return {values_of(groups), gather_seen_states<Millis>(kTimestampType, times_, seen_, groups)};
  }

  std::size_t state_columns() const override { return 2; }

  Vector finish(Rows groups) override {
    if (!keeps_time_) return values_of(groups);
    const std::vector<Vector> parts = states(groups);
    return join_timed(parts[0], parts[1]);
  }

  std::size_t memory_bytes() const override {
    return (cells_.capacity() * (sizeof(Cell) + sizeof(Millis) + 1)) + cell_bytes_;
  }

 private:
  Vector values_of(Rows groups) const {
    VectorBuilder result(type_);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const Cell& cell = cells_[groups[i]];
      if (cell.empty()) result.append_null();
      for (const Value& value : cell) result.append_value(value);
      if (cell.size() > 1) result.join_last(cell.size());
    }
    return result.finish();
  }

  void consider(std::uint32_t group, Millis time) {
    const bool beats = end_ == End::kEarliest ? time < times_[group] : time > times_[group];
    if (seen_[group] != 0 && !beats) return;
    times_[group] = time;
    seen_[group] = 1;
    if (!cells_[group].empty()) keep(group, {});
  }

  /// Of rows with one time the greatest wins, whatever their order.
  void offer(std::uint32_t group, Cell cell) {
    if (std::ranges::lexicographical_compare(cells_[group], cell, is_less)) {
      keep(group, std::move(cell));
    }
  }

  void keep(std::uint32_t group, Cell cell) {
    cell_bytes_ += bytes_of(cell);
    cell_bytes_ -= bytes_of(std::exchange(cells_[group], std::move(cell)));
  }

  End end_;
  Type type_;
  bool keeps_time_;
  std::vector<Millis> times_;
  std::vector<std::uint8_t> seen_;
  std::vector<Cell> cells_;
  std::size_t cell_bytes_ = 0;
};

void resolve_value_at_end(AggregateCall& call) {
  drop_buffer_settings(call, 2);
  call.distinct = false;  // Repeats change nothing.
  if (!call.args.empty() && call.args.size() <= 2 && is_timed(call.args[0].type)) {
    call.args.resize(1);  // It has a time of its own.
    call.type = untimed(call.args[0].type);
    return;
  }
  if (call.args.size() != 2) {
    fail(ErrorKind::kInvalidInput, "{} takes a value{}.", ascii_upper(call.function),
         call.function.contains('_') ? " and a time" : "");
  }
  call.args[1] = coerce(std::move(call.args[1]), kTimestampType, {});
  call.type = call.args[0].type;
}

void resolve_timed_value(AggregateCall& call) {
  resolve_value_at_end(call);
  const std::optional<Type> type = timed(call.type);
  if (!type) {
    fail(ErrorKind::kInvalidInput, "{} takes a number or a text, but was given {}.",
         ascii_upper(call.function), call.type.sql_name());
  }
  call.type = *type;
}

template <End kEnd>
AggregateFunction value_at(std::string_view name, std::string_view doc,
                           void (*resolve)(AggregateCall&) = resolve_value_at_end) {
  return {.name = name,
          .doc = doc,
          .resolve = resolve,
          .make = [](const AggregateCall& call) -> std::unique_ptr<Accumulator> {
            return std::make_unique<ValueAtEnd>(kEnd, call.type);
          }};
}

}  // namespace

std::vector<AggregateFunction> earliest_aggregates() {
  using enum End;
  return {
      value_at<kEarliest>(
          "earliest",
          "x in the row with the least `__time`, even if it is NULL. Of "
          "several such rows, the greatest x. A first or last metric counts with its own time."),
      value_at<kLatest>("latest", "The same for the greatest `__time`."),
      value_at<kEarliest>("earliest_by", "EARLIEST by the time in a second argument."),
      value_at<kLatest>("latest_by", "LATEST by the time in a second argument."),
      value_at<kEarliest>("earliest_state",
                          "EARLIEST_BY together with its time, as a first metric stores it.",
                          resolve_timed_value),
      value_at<kLatest>("latest_state", "The same for LATEST_BY.", resolve_timed_value)};
}

}  // namespace ogham
