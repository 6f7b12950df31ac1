#include <functional>

#include "expr/aggregates/families.h"
#include "expr/aggregates/support.h"
#include "expr/conversion.h"

namespace ogham {
namespace {

template <typename Combine>
class Bitwise final : public Accumulator {
 public:
  void resize(std::size_t groups) override {
    bits_.resize(groups);
    seen_.resize(groups);
  }

  void update(GroupIds groups, std::span<const Vector> args) override {
    const PresentValues present(groups, args[0]);
    const std::span<const std::int64_t> values = present.values<std::int64_t>();
    for (std::size_t row = 0; row < values.size(); ++row) {
      const std::uint32_t group = present.groups()[row];
      bits_[group] = seen_[group] != 0 ? Combine()(bits_[group], values[row]) : values[row];
      seen_[group] = 1;
    }
  }

  std::vector<Vector> states(Rows groups) override { return {finish(groups)}; }
  void merge(GroupIds groups, std::span<const Vector> states) override { update(groups, states); }
  std::size_t state_columns() const override { return 1; }

  Vector finish(Rows groups) override {
    return gather_seen_states<std::int64_t>(kLongType, bits_, seen_, groups);
  }

  std::size_t memory_bytes() const override {
    return (bits_.capacity() * sizeof(std::int64_t)) + seen_.capacity();
  }

 private:
  std::vector<std::int64_t> bits_;
  std::vector<std::uint8_t> seen_;
};

void resolve_bitwise(AggregateCall& call) {
  Expr& bits = single_argument(call);
  bits = convert(std::move(bits), kLongType, {});
  call.type = kLongType;
}

template <typename Combine>
AggregateFunction bitwise(std::string_view name, std::string_view doc) {
  return {.name = name,
          .doc = doc,
          .resolve = resolve_bitwise,
          .make = [](const AggregateCall& /*call*/) -> std::unique_ptr<Accumulator> {
            return std::make_unique<Bitwise<Combine>>();
          }};
}

}  // namespace

std::vector<AggregateFunction> bitwise_aggregates() {
  return {bitwise<std::bit_and<>>("bit_and", "The bits that are set in every value."),
          bitwise<std::bit_or<>>("bit_or", "The bits that are set in any value."),
          bitwise<std::bit_xor<>>("bit_xor", "The bits that are set in an odd number of values.")};
}

}  // namespace ogham
