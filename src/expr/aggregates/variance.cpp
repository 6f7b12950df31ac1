#include <cmath>

#include "expr/aggregates/families.h"
#include "expr/aggregates/support.h"
#include "expr/conversion.h"

namespace ogham {
namespace {

enum class Of : std::uint8_t { kPopulation, kSample };
enum class Measure : std::uint8_t { kVariance, kDeviation };

/// Squares are taken about the mean, which keeps its digits where sums of squares would cancel.
struct Moments {
  std::int64_t count = 0;
  double mean = 0;
  double squares = 0;

  void add(const Moments& other) {
    if (other.count == 0) return;
    const double gap = other.mean - mean;
    const double share =
        static_cast<double>(other.count) / static_cast<double>(count + other.count);
    squares += other.squares + (gap * share * static_cast<double>(count) * gap);
    mean += gap * share;
    count += other.count;
  }
};

class Variance final : public Accumulator {
 public:
  Variance(Of of, Measure measure) : of_(of), measure_(measure) {}

  void resize(std::size_t groups) override { moments_.resize(groups); }

  void update(GroupIds groups, std::span<const Vector> args) override {
    const PresentValues present(groups, args[0]);
    const std::span<const double> values = present.values<double>();
    for (std::size_t row = 0; row < values.size(); ++row) {
      moments_[present.groups()[row]].add({.count = 1, .mean = values[row]});
    }
  }

  std::vector<Vector> states(Rows groups) override {
    return {gather(kLongType, &Moments::count, groups), gather(kDoubleType, &Moments::mean, groups),
            gather(kDoubleType, &Moments::squares, groups)};
  }

  void merge(GroupIds groups, std::span<const Vector> states) override {
    const Vector counts = states[0].flatten();
    const Vector means = states[1].flatten();
    const Vector squares = states[2].flatten();
    for (std::size_t row = 0; row < counts.size(); ++row) {
      moments_[groups[row]].add({.count = counts.values<std::int64_t>()[row],
                                 .mean = means.values<double>()[row],
                                 .squares = squares.values<double>()[row]});
    }
  }

  std::size_t state_columns() const override { return 3; }

  Vector finish(Rows groups) override {
    Vector result = gather(kDoubleType, &Moments::squares, groups);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const std::int64_t freedom = moments_[groups[i]].count - (of_ == Of::kSample ? 1 : 0);
      if (freedom <= 0) {
        result.mutable_nulls()[i] = 1;
        continue;
      }
      double& value = result.mutable_values<double>()[i];
      value /= static_cast<double>(freedom);
      if (measure_ == Measure::kDeviation) value = std::sqrt(value);
    }
    return result;
  }

  std::size_t memory_bytes() const override { return moments_.capacity() * sizeof(Moments); }

 private:
  template <typename T>
  Vector gather(Type type, T Moments::* field, Rows groups) const {
    Vector result = Vector::flat(type, groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i) {
      result.mutable_values<T>()[i] = moments_[groups[i]].*field;
    }
    return result;
  }

  Of of_;
  Measure measure_;
  std::vector<Moments> moments_;
};

void resolve_variance(AggregateCall& call) {
  Expr& number = single_argument(call);
  number = coerce(std::move(number), kDoubleType, {});
  call.type = kDoubleType;
}

template <Of kOf, Measure kMeasure>
AggregateFunction spread(std::string_view name, std::string_view doc) {
  return {.name = name,
          .doc = doc,
          .resolve = resolve_variance,
          .make = [](const AggregateCall& /*call*/) -> std::unique_ptr<Accumulator> {
            return std::make_unique<Variance>(kOf, kMeasure);
          }};
}

}  // namespace

std::vector<AggregateFunction> variance_aggregates() {
  using enum Of;
  using enum Measure;
  return {
      spread<kPopulation, kVariance>("var_pop", "The variance of the values."),
      spread<kSample, kVariance>("var_samp", "That of a sample; NULL for fewer than two values."),
      spread<kSample, kVariance>("variance", "The same as VAR_SAMP."),
      spread<kPopulation, kDeviation>("stddev_pop", "The square root of VAR_POP."),
      spread<kSample, kDeviation>("stddev_samp", "The square root of VAR_SAMP."),
      spread<kSample, kDeviation>("stddev", "The same as STDDEV_SAMP.")};
}

}  // namespace ogham
