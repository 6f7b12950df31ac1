
#include <limits>
#include <optional>
#include <string>

#include "expr/aggregates/families.h"
#include "expr/aggregates/support.h"
#include "vector/dictionary.h"
#include "vector/order.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

enum class End : std::uint8_t { kLeast, kGreatest };

template <End kEnd, typename T>
bool beats(T challenger, T holder) {
  if constexpr (std::is_integral_v<T>) {
    return kEnd == End::kLeast ? challenger < holder : challenger > holder;
  } else {
    const int order = compare_values(challenger, holder);
    return kEnd == End::kLeast ? order < 0 : order > 0;
  }
}

/// The state of an extreme is its value so far.
class Extreme : public Accumulator {
 public:
  std::vector<Vector> states(Rows groups) final { return {finish(groups)}; }
  void merge(GroupIds groups, std::span<const Vector> states) final { update(groups, states); }
  std::size_t state_columns() const final { return 1; }
};

template <End kEnd, typename T>
class NumberExtreme final : public Extreme {
 public:
  explicit NumberExtreme(Type type) : type_(type) {}

  void resize(std::size_t groups) override {
    extremes_.resize(groups, kWorst);
    seen_.resize(groups);
  }

  void update(GroupIds groups, std::span<const Vector> args) override {
    const PresentValues present(groups, args[0]);
    const std::span<const T> values = present.values<T>();
    const std::span<const std::uint32_t> ids = present.groups().ids;
    const std::span<T> extremes = extremes_;
    const std::span<std::uint8_t> seen = seen_;
    if (ids.empty() && !values.empty()) {
      T best = extremes[groups.only];
      for (const T value : values) best = beats<kEnd>(value, best) ? value : best;
      extremes[groups.only] = best;
      seen[groups.only] = 1;
    }
    for (std::size_t row = 0; row < ids.size(); ++row) {
      const std::uint32_t group = ids[row];
      const T value = values[row];
      if (beats<kEnd>(value, extremes[group]) || !beats<kEnd>(value, kWorst)) [[unlikely]] {
        extremes[group] = beats<kEnd>(value, extremes[group]) ? value : extremes[group];
        seen[group] = 1;
      }
    }
  }

  Vector finish(Rows groups) override {
    return gather_seen_states<T>(type_, extremes_, seen_, groups);
  }

  std::size_t memory_bytes() const override {
    return (extremes_.capacity() * sizeof(T)) + seen_.capacity();
  }

 private:
  using Limits = std::numeric_limits<T>;
  /// Beats no value, so a row seldom needs to look at `seen_`. NaN is the greatest double.
  static constexpr T kWorst = kEnd == End::kLeast
                                  ? (std::is_integral_v<T> ? Limits::max() : Limits::quiet_NaN())
                                  : (std::is_integral_v<T> ? Limits::min() : -Limits::infinity());

  Type type_;
  std::vector<T> extremes_;
  std::vector<std::uint8_t> seen_;
};

/// While rows come with one sorted dictionary it compares their ids, and decodes only the winners.
template <End kEnd>
class StringExtreme final : public Extreme {
 public:
  explicit StringExtreme(Type type) : type_(type) {}

  void resize(std::size_t groups) override { extremes_.resize(groups); }

  void update(GroupIds groups, std::span<const Vector> args) override {
    const std::shared_ptr<const Dictionary>& dictionary = args[0].dictionary();
    if (!dictionary || !dictionary->is_sorted()) {
      update_strings(groups, args[0]);
      return;
    }
    if (dictionary != dictionary_) {
      decode_best_ids();
      dictionary_ = dictionary;
      null_id_ = starts_with_null(*dictionary) ? 0 : kNoId;
    }
    best_ids_.resize(extremes_.size(), kNoId);
    const std::span<const std::uint32_t> ids = args[0].ids();
    for (std::size_t row = 0; row < ids.size(); ++row) {
      std::uint32_t& best = best_ids_[groups[row]];
      if (ids[row] != null_id_ && (best == kNoId || beats<kEnd>(ids[row], best))) best = ids[row];
    }
  }

  Vector finish(Rows groups) override {
    decode_best_ids();
    VectorBuilder result(type_);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (const std::optional<std::string>& extreme = extremes_[groups[i]]) {
        result.append(std::string_view(*extreme));
      } else {
        result.append_null();
      }
    }
    return result.finish();
  }

  std::size_t memory_bytes() const override {
    return (extremes_.capacity() * sizeof(std::optional<std::string>)) + text_bytes_ +
           (best_ids_.capacity() * sizeof(std::uint32_t));
  }

 private:
  static constexpr std::uint32_t kNoId = std::numeric_limits<std::uint32_t>::max();

  void update_strings(GroupIds groups, const Vector& strings) {
    const PresentValues present(groups, strings);
    const std::span<const std::string_view> values = present.values<std::string_view>();
    for (std::size_t row = 0; row < values.size(); ++row) {
      std::optional<std::string>& extreme = extremes_[present.groups()[row]];
      if (extreme && !beats<kEnd, std::string_view>(values[row], *extreme)) continue;
      text_bytes_ += values[row].size() - (extreme ? extreme->size() : 0);
      extreme = values[row];
    }
  }

  void decode_best_ids() {
    std::vector<std::uint32_t> groups;
    std::vector<std::uint32_t> ids;
    for (std::uint32_t group = 0; group < best_ids_.size(); ++group) {
      if (best_ids_[group] == kNoId) continue;
      groups.push_back(group);
      ids.push_back(best_ids_[group]);
    }
    best_ids_.clear();
    if (!ids.empty()) update_strings(GroupIds::each(groups), dictionary_->decode(Rows::list(ids)));
  }

  Type type_;
  std::vector<std::optional<std::string>> extremes_;
  std::size_t text_bytes_ = 0;

  std::shared_ptr<const Dictionary> dictionary_;
  std::uint32_t null_id_ = kNoId;
  std::vector<std::uint32_t> best_ids_;  // By group; not yet in `extremes_`.
};

void resolve_extreme(AggregateCall& call) {
  call.type = single_argument(call).type;
  call.distinct = false;  // Repeats change nothing.
}

template <End kEnd>
std::unique_ptr<Accumulator> make_extreme(const AggregateCall& call) {
  if (call.type.storage() == Storage::kString) {
    return std::make_unique<StringExtreme<kEnd>>(call.type);
  }
  if (call.type.storage() == Storage::kDouble) {
    return std::make_unique<NumberExtreme<kEnd, double>>(call.type);
  }
  return std::make_unique<NumberExtreme<kEnd, std::int64_t>>(call.type);
}

}  // namespace

AggregateFunction min_aggregate() {
  return {.name = "min",
          .doc = "The least value; NULL if there are none.",
          .resolve = resolve_extreme,
          .make = make_extreme<End::kLeast>};
}

AggregateFunction max_aggregate() {
  return {.name = "max",
          .doc = "The greatest value; NULL if there are none.",
          .resolve = resolve_extreme,
          .make = make_extreme<End::kGreatest>};
}

AggregateFunction any_value_aggregate() {
  return {
      .name = "any_value",
      .doc = "One row's value, which may be NULL, the same whatever the layout of the rows.",
      .resolve =
          [](AggregateCall& call) {
            drop_buffer_settings(call, 1);
            resolve_extreme(call);
          },
      .make = make_extreme<End::kLeast>,
  };
}

}  // namespace ogham
