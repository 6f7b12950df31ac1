#include <algorithm>

#include "expr/aggregates/families.h"
#include "expr/aggregates/support.h"
#include "vector/dictionary.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

/// 1 for each NULL row, or nothing if there is none. Strings are not decoded to find out.
std::vector<std::uint8_t> flag_nulls(const Vector& values) {
  std::vector<std::uint8_t> flags;
  if (values.is_multi_value()) {
    const std::vector<std::uint8_t> elements = flag_nulls(values.elements());
    if (elements.empty()) return flags;
    for (std::size_t row = 0; row < values.size(); ++row) {
      const bool all_null =
          std::all_of(elements.begin() + values.offsets()[row],
                      elements.begin() + values.offsets()[row + 1], std::identity());
      flags.push_back(all_null ? 1 : 0);
    }
  } else if (values.dictionary() && values.dictionary()->has_distinct_entries()) {
    if (!starts_with_null(*values.dictionary())) return flags;
    flags.resize(values.size());
    std::ranges::transform(values.ids(), flags.begin(), [](std::uint32_t id) { return id == 0; });
  } else {
    const Vector flat = values.flatten();
    flags.assign_range(flat.nulls());
  }
  return flags;
}

class Count final : public Accumulator {
 public:
  void resize(std::size_t groups) override { counts_.resize(groups); }

  void update(GroupIds groups, std::span<const Vector> args) override {
    std::vector<std::uint32_t> storage;
    if (!args.empty()) {
      const std::vector<std::uint8_t> nulls = flag_nulls(args[0]);
      if (!nulls.empty()) groups = groups.take(list_flags(nulls, 0), storage);
    }
    if (groups.rows == 0) return;
    const std::span<std::int64_t> counts = counts_;
    if (groups.ids.empty()) counts[groups.only] += static_cast<std::int64_t>(groups.rows);
    for (const std::uint32_t group : groups.ids) ++counts[group];
  }

  std::vector<Vector> states(Rows groups) override { return {finish(groups)}; }

  void merge(GroupIds groups, std::span<const Vector> states) override {
    const Vector flat = states[0].flatten();
    const std::span<const std::int64_t> more = flat.values<std::int64_t>();
    const std::span<std::int64_t> counts = counts_;
    for (std::size_t row = 0; row < more.size(); ++row) counts[groups[row]] += more[row];
  }

  std::size_t state_columns() const override { return 1; }

  Vector finish(Rows groups) override {
    return gather_states<std::int64_t>(kLongType, counts_, groups);
  }

  std::size_t memory_bytes() const override { return counts_.capacity() * sizeof(std::int64_t); }

 private:
  std::vector<std::int64_t> counts_;
};

}  // namespace

AggregateFunction count_aggregate() {
  return {
      .name = "count",
      .doc = "The number of rows, or of those where the argument is not NULL.",
      .resolve =
          [](AggregateCall& call) {
            call.type = kLongType;
            if (call.args.empty()) return;
            const Expr& counted = single_argument(call);
            if (!call.distinct && counted.is_literal() && !is_null(counted.value))
              call.args.clear();
          },
      .make = [](const AggregateCall& /*call*/) -> std::unique_ptr<Accumulator> {
        return std::make_unique<Count>();
      },
  };
}

}  // namespace ogham
