#include <cmath>
#include <utility>

#include "base/error.h"
#include "expr/aggregates/families.h"
#include "expr/aggregates/support.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

/// Sums 64-bit integers exactly. Only a final sum that does not fit is an error, so the order of
/// the rows cannot change the outcome.
class LongSum final : public Accumulator {
 public:
  void resize(std::size_t groups) override {
    sums_.resize(groups);
    seen_.resize(groups);
    if (!carries_.empty()) carries_.resize(groups);
  }

  void update(GroupIds groups, std::span<const Vector> args) override {
    const PresentValues present(groups, args[0]);
    const std::span<const std::int64_t> values = present.values<std::int64_t>();
    const std::span<const std::uint32_t> ids = present.groups().ids;
    if (values.empty()) return;
    if (ids.empty()) set_total(groups.only, total(groups.only) + sum_values(values));

    const std::span<std::int64_t> sums = sums_;
    const std::span<std::uint8_t> seen = seen_;
    for (std::size_t row = 0; row < ids.size(); ++row) {
      const std::uint32_t group = ids[row];
      std::int64_t sum = 0;
      if (__builtin_add_overflow(sums[group], values[row], &sum)) [[unlikely]] {
        set_total(group, total(group) + values[row]);
        continue;
      }
      sums[group] = sum;
      if (sum == 0) [[unlikely]]
        seen[group] = 1;
    }
  }

  std::vector<Vector> states(Rows groups) override {
    Vector sums = gather_states<std::int64_t>(kLongType, sums_, groups);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (sums.values<std::int64_t>()[i] == 0 && seen_[groups[i]] == 0) sums.mutable_nulls()[i] = 1;
    }
    return {std::move(sums), carries_.empty()
                                 ? Vector::constant(kLongType, std::int64_t{0}, groups.size())
                                 : gather_states<std::int64_t>(kLongType, carries_, groups)};
  }

  void merge(GroupIds groups, std::span<const Vector> states) override {
    update(groups, states);
    const Vector& carries = states[1];
    const bool is_constant = carries.shape() == Vector::Shape::kConstant;
    if (is_constant && carries.values<std::int64_t>()[0] == 0) return;
    for (std::size_t row = 0; row < carries.size(); ++row) {
      const __int128_t carry = carries.values<std::int64_t>()[is_constant ? 0 : row];
      if (carry != 0) set_total(groups[row], total(groups[row]) + (carry << 64));
    }
  }

  std::size_t state_columns() const override { return 2; }

  Vector finish(Rows groups) override {
    for (std::size_t i = 0; i < groups.size() && !carries_.empty(); ++i) {
      if (carries_[groups[i]] == 0) continue;
      fail(ErrorKind::kInvalidInput,
           "A SUM does not fit in a 64-bit integer. Cast its argument to DOUBLE.");
    }
    return states(groups)[0];
  }

  std::size_t memory_bytes() const override {
    return ((sums_.capacity() + carries_.capacity()) * sizeof(std::int64_t)) + seen_.capacity();
  }

  __int128_t total(std::uint32_t group) const {
    const __int128_t carry = carries_.empty() ? 0 : carries_[group];
    return (carry << 64) + sums_[group];
  }

 private:
  void set_total(std::uint32_t group, __int128_t total) {
    sums_[group] = static_cast<std::int64_t>(total);
    seen_[group] = 1;
    const auto carry = static_cast<std::int64_t>((total - sums_[group]) >> 64);
    if (carry != 0) carries_.resize(sums_.size());
    if (!carries_.empty()) carries_[group] = carry;
  }

  std::vector<std::int64_t> sums_;
  std::vector<std::int64_t> carries_;  // In units of 2^64. Empty until a sum overflows.
  std::vector<std::uint8_t> seen_;  // Tells a sum of 0 from no sum, and is kept up only for those.
};

/// A sum starts as -0.0, which adding any value, 0.0 included, changes for good.
class DoubleSum final : public Accumulator {
 public:
  void resize(std::size_t groups) override { sums_.resize(groups, -0.0); }

  void update(GroupIds groups, std::span<const Vector> args) override {
    const PresentValues present(groups, args[0]);
    const std::span<const double> values = present.values<double>();
    const std::span<const std::uint32_t> ids = present.groups().ids;
    const std::span<double> sums = sums_;
    // Adding zero first turns a value of -0.0 into 0.0.
    if (ids.empty() && !values.empty()) sums[groups.only] += sum_values(values) + 0.0;
    for (std::size_t row = 0; row < ids.size(); ++row) sums[ids[row]] += values[row] + 0.0;
  }

  std::vector<Vector> states(Rows groups) override { return {finish(groups)}; }
  void merge(GroupIds groups, std::span<const Vector> states) override { update(groups, states); }
  std::size_t state_columns() const override { return 1; }

  Vector finish(Rows groups) override {
    Vector sums = gather_states<double>(kDoubleType, sums_, groups);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const double sum = sums.values<double>()[i];
      if (sum == 0 && std::signbit(sum)) sums.mutable_nulls()[i] = 1;
    }
    return sums;
  }

  std::size_t memory_bytes() const override { return sums_.capacity() * sizeof(double); }

  double total(std::uint32_t group) const { return sums_[group]; }

 private:
  std::vector<double> sums_;
};

/// Its state is that of a sum, then a count.
template <typename Sum>
class Average final : public Accumulator {
 public:
  explicit Average(const AggregateCall& call) : count_(count_aggregate().make(call)) {}

  void resize(std::size_t groups) override {
    sum_.resize(groups);
    count_->resize(groups);
  }

  void update(GroupIds groups, std::span<const Vector> args) override {
    const PresentValues present(groups, args[0]);
    sum_.update(present.groups(), std::span(&present.vector(), 1));
    count_->update(present.groups(), {});
  }

  std::vector<Vector> states(Rows groups) override {
    std::vector<Vector> columns = sum_.states(groups);
    columns.push_back(count_->finish(groups));
    return columns;
  }

  void merge(GroupIds groups, std::span<const Vector> states) override {
    sum_.merge(groups, states.first(sum_.state_columns()));
    count_->merge(groups, states.last(1));
  }

  std::size_t state_columns() const override { return sum_.state_columns() + 1; }

  Vector finish(Rows groups) override {
    const Vector counts = count_->finish(groups);
    Vector averages = Vector::flat(kDoubleType, groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const auto count = static_cast<double>(counts.values<std::int64_t>()[i]);
      averages.mutable_values<double>()[i] = static_cast<double>(sum_.total(groups[i])) / count;
      if (count == 0) averages.mutable_nulls()[i] = 1;
    }
    return averages;
  }

  std::size_t memory_bytes() const override { return sum_.memory_bytes() + count_->memory_bytes(); }

 private:
  Sum sum_;
  std::unique_ptr<Accumulator> count_;
};

/// Makes the argument a LONG or a DOUBLE, and returns which.
Type resolve_summand(AggregateCall& call) {
  Expr& summand = single_argument(call);
  if (summand.type == kTimestampType || summand.type == kDateType) {
    fail(ErrorKind::kInvalidInput, "Cannot add up {} values. Use TIMESTAMP_TO_MILLIS first.",
         summand.type.sql_name());
  }
  if (summand.type.is_state()) {
    fail(ErrorKind::kInvalidInput, "Cannot add up {} values.", summand.type.sql_name());
  }
  const Type type = summand.type.storage() == Storage::kLong ? kLongType : kDoubleType;
  summand = make_cast(std::move(summand), type);
  return type;
}

}  // namespace

AggregateFunction sum_aggregate() {
  return {
      .name = "sum",
      .doc =
          "The sum of the values; NULL if there are none. A BIGINT sum that overflows is an error.",
      .resolve = [](AggregateCall& call) { call.type = resolve_summand(call); },
      .make = [](const AggregateCall& call) -> std::unique_ptr<Accumulator> {
        if (call.type == kLongType) return std::make_unique<LongSum>();
        return std::make_unique<DoubleSum>();
      },
  };
}

AggregateFunction avg_aggregate() {
  return {
      .name = "avg",
      .doc = "The mean of the values, as a DOUBLE; NULL if there are none.",
      .resolve =
          [](AggregateCall& call) {
            resolve_summand(call);
            call.type = kDoubleType;
          },
      .make = [](const AggregateCall& call) -> std::unique_ptr<Accumulator> {
        if (call.args[0].type == kLongType) return std::make_unique<Average<LongSum>>(call);
        return std::make_unique<Average<DoubleSum>>(call);
      },
  };
}

}  // namespace ogham
