#include <cmath>
#include <string>
#include <string_view>
#include <utility>

#include "expr/aggregates/families.h"
#include "expr/aggregates/support.h"
#include "expr/conversion.h"
#include "segment/bytes.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

enum class Of : std::uint8_t { kPopulation, kSample };
enum class Measure : std::uint8_t { kVariance, kDeviation, kState };

constexpr Type kStateType = {.kind = TypeKind::kVariance};
constexpr std::uint8_t kStateVersion = 1;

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

  /// As docs/ingestion.md gives the bytes.
  std::string to_bytes() const {
    std::string bytes;
    append_word(bytes, kStateVersion);
    append_word(bytes, count);
    append_word(bytes, mean);
    append_word(bytes, squares);
    return bytes;
  }

  static Moments from_bytes(std::string_view bytes) {
    ByteReader reader(bytes);
    check_stored(reader.word<std::uint8_t>() == kStateVersion, "a variance has an unknown version");
    return {.count = reader.word<std::int64_t>(),
            .mean = reader.word<double>(),
            .squares = reader.word<double>()};
  }
};

class Variance final : public Accumulator {
 public:
  Variance(Of of, Measure measure) : of_(of), measure_(measure) {}

  void resize(std::size_t groups) override { moments_.resize(groups); }

  void update(GroupIds groups, std::span<const Vector> args) override {
    const PresentValues present(groups, args[0]);
    if (args[0].type() == kStateType) {
      for (std::size_t row = 0; const std::string_view state : present.values<std::string_view>())
        moments_[present.groups()[row++]].add(Moments::from_bytes(state));
      return;
    }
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
    if (measure_ == Measure::kState) return as_bytes(groups);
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
  Vector as_bytes(Rows groups) const {
    VectorBuilder states(kStateType);
    for (std::size_t i = 0; i < groups.size(); ++i) states.append(moments_[groups[i]].to_bytes());
    return states.finish();
  }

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

template <Measure kMeasure>
void resolve_variance(AggregateCall& call) {
  Expr& number = single_argument(call);
  if (number.type != kStateType) number = coerce(std::move(number), kDoubleType, {});
  call.type = kMeasure == Measure::kState ? kStateType : kDoubleType;
}

template <Of kOf, Measure kMeasure>
AggregateFunction spread(std::string_view name, std::string_view doc) {
  return {.name = name,
          .doc = doc,
          .resolve = resolve_variance<kMeasure>,
          .make = [](const AggregateCall& /*call*/) -> std::unique_ptr<Accumulator> {
            return std::make_unique<Variance>(kOf, kMeasure);
          }};
}

}  // namespace

std::vector<AggregateFunction> variance_aggregates() {
  using enum Of;
  using enum Measure;
  return {
      spread<kPopulation, kVariance>(
          "var_pop",
          "The variance of the values, or of those that a variance metric has rolled up."),
      spread<kSample, kVariance>("var_samp", "That of a sample; NULL for fewer than two values."),
      spread<kSample, kVariance>("variance", "The same as VAR_SAMP."),
      spread<kPopulation, kDeviation>("stddev_pop", "The square root of VAR_POP."),
      spread<kSample, kDeviation>("stddev_samp", "The square root of VAR_SAMP."),
      spread<kSample, kDeviation>("stddev", "The same as STDDEV_SAMP."),
      spread<kSample, kState>("variance_state",
                              "What a variance metric stores, and those six can read.")};
}

}  // namespace ogham
