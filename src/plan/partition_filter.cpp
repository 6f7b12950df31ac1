#include "plan/partition_filter.h"

#include <algorithm>
#include <span>
#include <utility>

#include "plan/literal_range.h"

namespace ogham {
namespace {

// With more combinations of values than this, hardly any bucket is left out.
constexpr std::size_t kCombinationsMax = 100'000;

const Value kNull;

/// One end of a ValueRange. It points into a filter or a partitioning.
struct End {
  const Value* value = nullptr;  // Null if unbounded.
  bool included = true;
};

/// In the order of keys, where NULL is the lowest value.
struct ValueRange {
  End low;
  End high;

  static ValueRange only(const Value& value) { return {.low = {&value}, .high = {&value}}; }
  bool is_point() const { return low.value != nullptr && low.value == high.value; }

  bool lies_below(const ValueRange& other) const {
    if (high.value == nullptr || other.low.value == nullptr) return false;
    const int order = compare_key_values(*high.value, *other.low.value);
    return order < 0 || (order == 0 && !(high.included && other.low.included));
  }
};

/// What some keys have in one dimension.
struct Side {
  std::optional<std::uint32_t> column;  // None if the filter does not see the stored values.
  ValueRange values;
};

/// The values that make `test` TRUE, ascending and apart, if it tests a column against literals.
std::optional<std::vector<ValueRange>> values_passing(const Expr& test) {
  if (test.args.empty() || !test.args[0].is_column()) return std::nullopt;
  if (test.is_call(functions::kIsNull)) return {{ValueRange::only(kNull)}};
  if (test.is_call(functions::kIn)) {
    std::vector<ValueRange> points;
    for (const Expr& item : std::span(test.args).subspan(1)) {
      points.push_back(ValueRange::only(item.value));
    }
    std::ranges::sort(points, &ValueRange::lies_below);
    return points;
  }
  if (!compares_column_with_literal(test)) return std::nullopt;
  const Value& literal = test.args[1].value;
  if (test.is_call(functions::kEqual)) return {{ValueRange::only(literal)}};
  const End end = {
      .value = &literal,
      .included = !test.is_call(functions::kLess) && !test.is_call(functions::kGreater)};
  const bool is_upper = test.is_call(functions::kLess) || test.is_call(functions::kLessOrEqual);
  const End above_null = {.value = &kNull, .included = false};
  return {{is_upper ? ValueRange{.low = above_null, .high = end} : ValueRange{.low = end}}};
}

}  // namespace

/// A condition that holds wherever the filter does. One that is not understood is an empty AND.
class PartitionFilter::Condition {
 public:
  explicit Condition(const Expr& filter) : is_or_(filter.is_call(functions::kOr)) {
    if (is_or_ || filter.is_call(functions::kAnd) || filter.is_call(functions::kIsTrue)) {
      for (const Expr& part : filter.args) parts_.emplace_back(part);
    } else if (filter.is_call(functions::kNot) && filter.args[0].is_call(functions::kIsNull) &&
               filter.args[0].args[0].is_column()) {
      column_ = filter.args[0].args[0].column;
      values_ = {{.low = {.value = &kNull, .included = false}}};
    } else if (std::optional<std::vector<ValueRange>> values = values_passing(filter)) {
      column_ = filter.args[0].column;
      values_ = std::move(*values);
    }
  }

  /// Whether it can hold for a row whose values lie within all of these.
  bool can_hold(std::span<const Side> box) const {
    if (!column_) {
      const auto holds = [box](const Condition& part) { return part.can_hold(box); };
      return is_or_ ? std::ranges::any_of(parts_, holds) : std::ranges::all_of(parts_, holds);
    }
    const auto side = std::ranges::find(box, column_, &Side::column);
    if (side == box.end()) return true;
    const auto first = std::ranges::partition_point(
        values_, [&](const ValueRange& range) { return range.lies_below(side->values); });
    return first != values_.end() && !side->values.lies_below(*first);
  }

  /// The only values that it allows in a column, if it lists them.
  std::optional<std::vector<const Value*>> points(std::uint32_t column) const {
    if (!column_) return is_or_ ? points_of_all_parts(column) : fewest_points_of_a_part(column);
    if (column_ != column || !std::ranges::all_of(values_, &ValueRange::is_point)) return {};
    std::vector<const Value*> points;
    points.reserve(values_.size());
    for (const ValueRange& point : values_) points.push_back(point.low.value);
    return points;
  }

 private:
  std::optional<std::vector<const Value*>> points_of_all_parts(std::uint32_t column) const {
    std::vector<const Value*> all;
    for (const Condition& part : parts_) {
      const auto more = part.points(column);
      if (!more) return std::nullopt;
      all.append_range(*more);
    }
    return all;
  }

  std::optional<std::vector<const Value*>> fewest_points_of_a_part(std::uint32_t column) const {
    std::optional<std::vector<const Value*>> fewest;
    for (const Condition& part : parts_) {
      auto found = part.points(column);
      if (found && (!fewest || found->size() < fewest->size())) fewest = std::move(found);
    }
    return fewest;
  }

  bool is_or_;
  std::vector<Condition> parts_;
  std::optional<std::uint32_t> column_;  // Set for a test of one column, which has no parts.
  std::vector<ValueRange> values_;
};

PartitionFilter::PartitionFilter(const Fragment& fragment) : fragment_(&fragment) {}

PartitionFilter::~PartitionFilter() = default;

bool PartitionFilter::may_match(const Partitioning* partitioning) {
  if (partitioning == nullptr || partitioning->multi_value || partitioning->dimensions.empty()) {
    return true;
  }
  return std::visit(
      [this, partitioning](const auto& share) {
        return this->may_hold(partitioning->dimensions, share);
      },
      partitioning->share);
}

const PartitionFilter::Condition& PartitionFilter::condition() {
  if (!condition_) condition_ = std::make_unique<const Condition>(fragment_->filter);
  return *condition_;
}

// A cast to a wider type changes both the order and the hash of values, so the types must agree.
std::optional<std::uint32_t> PartitionFilter::column_of(const Field& dimension) const {
  const auto found = std::ranges::find(fragment_->columns, dimension);
  if (found == fragment_->columns.end()) return std::nullopt;
  return found - fragment_->columns.begin();
}

std::optional<std::vector<std::uint32_t>> PartitionFilter::find_buckets(
    const std::vector<Field>& dimensions, std::uint32_t count) {
  std::vector<std::uint64_t> hashes = {0};
  for (const Field& dimension : dimensions) {
    const auto points =
        column_of(dimension).and_then([&](auto column) { return condition().points(column); });
    if (!points || hashes.size() * points->size() > kCombinationsMax) return std::nullopt;
    const DimensionHash hash(dimension.name);
    std::vector<std::uint64_t> longer;
    for (const Value* point : *points) {
      const std::uint64_t term = hash.term_of_value(*point);
      for (const std::uint64_t sum : hashes) longer.push_back(sum + term);
    }
    hashes = std::move(longer);
  }
  std::vector<std::uint32_t> buckets;
  buckets.reserve(hashes.size());
  for (const std::uint64_t hash : hashes) buckets.push_back(hash % count);
  std::ranges::sort(buckets);
  return buckets;
}

bool PartitionFilter::may_hold(const std::vector<Field>& dimensions, const HashBucket& share) {
  auto known = std::ranges::find_if(buckets_, [&](const Buckets& buckets) {
    return buckets.count == share.buckets && buckets.dimensions == dimensions;
  });
  if (known == buckets_.end()) {
    known = buckets_.insert(known, {.dimensions = dimensions,
                                    .count = share.buckets,
                                    .wanted = find_buckets(dimensions, share.buckets)});
  }
  const auto& wanted = known->wanted;
  return !wanted || std::ranges::binary_search(*wanted, share.bucket);
}

// A range of keys is a union of boxes. After the values that its two ends share, a key lies
// strictly between them in the next dimension, or follows one end for a while and then leaves it.
bool PartitionFilter::may_hold(const std::vector<Field>& dimensions, const KeyRange& share) {
  const auto& [start, end] = share;
  std::vector<Side> box;
  box.reserve(dimensions.size());
  for (const Field& dimension : dimensions) box.push_back({.column = column_of(dimension)});
  const auto can_hold = [&](const PartitionKey& followed, std::size_t length, ValueRange next) {
    for (std::size_t i = 0; i < length; ++i) box[i].values = ValueRange::only(followed[i]);
    box[length].values = next;
    return condition().can_hold(std::span(box).first(length + 1));
  };
  const auto open_end = [](const PartitionKey& key, std::size_t i) {
    return End{.value = key.empty() ? nullptr : &key[i], .included = false};
  };

  const std::size_t last = dimensions.size() - 1;
  std::size_t shared = 0;
  while (shared < last && !start.empty() && !end.empty() &&
         compare_key_values(start[shared], end[shared]) == 0) {
    ++shared;
  }
  if (can_hold(start, shared, {.low = open_end(start, shared), .high = open_end(end, shared)})) {
    return true;
  }
  for (std::size_t i = shared + 1; i <= last; ++i) {
    if (!start.empty() && can_hold(start, i, {.low = open_end(start, i)})) return true;
    if (end.empty() || is_null(end[i])) continue;  // Nothing lies below NULL.
    if (can_hold(end, i, {.high = open_end(end, i)})) return true;
  }
  return !start.empty() && can_hold(start, last, ValueRange::only(start[last]));
}

}  // namespace ogham
