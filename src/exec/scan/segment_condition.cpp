#include "exec/scan/segment_condition.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "exec/scan/matching_ids.h"
#include "expr/conditionals.h"
#include "expr/probe.h"
#include "plan/literal_range.h"

namespace ogham {
namespace {

using Decided = SegmentCondition::Decided;
using Ids = SegmentCondition::Ids;
using Range = SegmentCondition::Range;
using Nulls = SegmentCondition::Nulls;
using Evaluated = SegmentCondition::Evaluated;
using Junction = SegmentCondition::Junction;

constexpr double kUnknownSelectivity = 0.5;

SegmentCondition decided(bool passes) {
  return {.form = Decided{passes}, .selectivity = passes ? 1.0 : 0.0};
}

bool evaluates(const SegmentCondition& condition) {
  const auto* junction = std::get_if<Junction>(&condition.form);
  return junction != nullptr ? std::ranges::any_of(junction->children, evaluates)
                             : std::holds_alternative<Evaluated>(condition.form);
}

/// The share of `rows` whose value is in `range`, from evenly spaced samples. Never 0 or 1.
double sample_share(const PackedInts& values, RowRange rows, Bounds range) {
  constexpr std::uint64_t kSamples = 32;
  int hits = 0;
  for (std::uint64_t sample = 0; sample < kSamples; ++sample) {
    const std::int64_t value = values.at(rows.first + (sample * rows.size() / kSamples));
    hits += static_cast<int>(range.min <= value && value <= range.max);
  }
  return (hits + 0.5) / (kSamples + 1);
}

/// For a comparison of a column of decimals with a literal: the scaled integers that make it TRUE.
/// Searching by the very values that a read gives leaves no room for a difference in rounding.
std::optional<Bounds> scaled_range_passing(const Expr& test, const Column& column) {
  if (!compares_column_with_literal(test)) return std::nullopt;
  const auto* literal = std::get_if<double>(&test.args[1].value);
  if (literal == nullptr || std::isnan(*literal)) return std::nullopt;

  const Bounds range = column.scaled()->bounds();
  const auto integers = std::views::iota(range.min, range.max + 1);
  const auto equal = std::ranges::equal_range(
      integers, *literal, {}, [&](std::int64_t scaled) { return column.unscale(scaled); });
  const std::int64_t first =
      range.min + static_cast<std::int64_t>(equal.begin() - integers.begin());
  const std::int64_t end = range.min + static_cast<std::int64_t>(equal.end() - integers.begin());
  if (test.is_call(functions::kLess)) return Bounds{.min = range.min, .max = first - 1};
  if (test.is_call(functions::kLessOrEqual)) return Bounds{.min = range.min, .max = end - 1};
  if (test.is_call(functions::kGreater)) return Bounds{.min = end, .max = range.max};
  if (test.is_call(functions::kGreaterOrEqual)) return Bounds{.min = first, .max = range.max};
  return Bounds{.min = first, .max = end - 1};
}

class Resolver {
 public:
  Resolver(const SegmentColumns& columns, const QueryContext& context)
      : columns_(columns), context_(context) {}

  /// `rows` is how many are expected to get this far.
  SegmentCondition resolve(const Condition& condition, double rows) const {
    return condition.test ? resolve_test(condition, *condition.test, rows)
                          : resolve_junction(condition, rows);
  }

 private:
  SegmentCondition resolve_junction(const Condition& condition, double rows) const {
    Junction junction = {.needs_all = condition.kind == Condition::Kind::kAll};
    const auto share_going_on = [&](const SegmentCondition& child) {
      return junction.needs_all ? child.selectivity : 1 - child.selectivity;
    };
    for (const Condition& given : condition.children) {
      SegmentCondition child = resolve(given, rows);
      rows *= share_going_on(child);
      absorb_same_column(junction, child);
      const auto* outcome = std::get_if<Decided>(&child.form);
      if (outcome != nullptr && outcome->passes != junction.needs_all) return child;
      if (outcome == nullptr) junction.children.push_back(std::move(child));
    }
    if (junction.children.empty()) return decided(junction.needs_all);
    if (junction.children.size() == 1) return std::move(junction.children[0]);

    // Evaluated tests go last and keep their order, as one may guard the next against an error.
    std::ranges::stable_sort(junction.children, {}, [&](const SegmentCondition& child) {
      return evaluates(child) ? 2 : share_going_on(child);
    });
    double undecided = 1;
    for (const SegmentCondition& child : junction.children) undecided *= share_going_on(child);
    const double selectivity = junction.needs_all ? undecided : 1 - undecided;
    return {.form = std::move(junction), .selectivity = selectivity};
  }

  /// Moves an earlier test of the same column into `child`, so that the column is read once.
  void absorb_same_column(Junction& junction, SegmentCondition& child) const {
    for (auto earlier = junction.children.begin(); earlier != junction.children.end(); ++earlier) {
      if (std::optional<SegmentCondition> both = combine(*earlier, child, junction.needs_all)) {
        child = std::move(*both);
        junction.children.erase(earlier);
        return;
      }
    }
  }

  std::optional<SegmentCondition> combine(const SegmentCondition& a, const SegmentCondition& b,
                                          bool needs_all) const {
    const auto* a_ids = std::get_if<Ids>(&a.form);
    const auto* b_ids = std::get_if<Ids>(&b.form);
    if (a_ids != nullptr && b_ids != nullptr && a_ids->column == b_ids->column &&
        !columns_.as_stored(a_ids->column)->is_multi_value()) {
      return with_ids(
          {.column = a_ids->column,
           .ids = needs_all ? a_ids->ids.intersect(b_ids->ids) : a_ids->ids.unite(b_ids->ids)});
    }
    const auto* a_range = std::get_if<Range>(&a.form);
    const auto* b_range = std::get_if<Range>(&b.form);
    if (a_range != nullptr && b_range != nullptr && a_range->column == b_range->column &&
        needs_all && !a_range->outside && !b_range->outside) {
      return with_range({.column = a_range->column,
                         .values = a_range->values,
                         .range = {.min = std::max(a_range->range.min, b_range->range.min),
                                   .max = std::min(a_range->range.max, b_range->range.max)}});
    }
    return std::nullopt;
  }

  SegmentCondition resolve_test(const Condition& condition, const ScanExpr& test,
                                double rows) const {
    const std::span<const std::uint32_t> read = test.columns();
    const bool reads_nothing = std::ranges::all_of(
        read, [this](std::uint32_t column) { return columns_.is_absent(column); });
    if (reads_nothing && (condition.is_direct || test.expr().is_literal())) {
      ScanBatch any_row(columns_, Rows::range(0, 1));
      return decided(
          flag_truth(BoundExpr(test, columns_, 0).evaluate(any_row), condition.truth)[0] != 0);
    }
    const Column* column = read.size() == 1 ? columns_.as_stored(read[0]) : nullptr;
    // Testing the values one by one would hide that such a column is no join key.
    if (column != nullptr && column->is_multi_value() && has_probe(test.expr())) column = nullptr;
    std::optional<SegmentCondition> resolved;
    if (column != nullptr && test.as_string_function() != nullptr) {
      resolved = resolve_string_test(condition, read[0], static_cast<std::uint64_t>(rows));
    } else if (column != nullptr && condition.is_direct) {
      resolved = resolve_number_test(test.expr(), condition.truth, read[0]);
    }
    if (resolved) return std::move(*resolved);
    return {.form = Evaluated{&condition}, .selectivity = kUnknownSelectivity};
  }

  std::optional<SegmentCondition> resolve_string_test(const Condition& test, std::uint32_t index,
                                                      std::uint64_t rows) const {
    const Column& column = *columns_.as_stored(index);
    const bool has_index = column.index() != nullptr && context_.index_use != IndexUse::kNever;
    if (column.is_multi_value() && !(test.is_direct && has_index)) return std::nullopt;
    std::optional<IdSet> ids =
        matching_ids(test, *column.dictionary(), rows, columns_.functions(), context_);
    if (!ids) return std::nullopt;
    // A test of a multi-value row is TRUE if it is for any value, and FALSE only if it is for all.
    if (column.is_multi_value() && !test.truth) {
      return with_ids({.column = index, .ids = ids->complement(), .holding = false});
    }
    return with_ids({.column = index, .ids = std::move(*ids)});
  }

  std::optional<SegmentCondition> resolve_number_test(const Expr& test, bool truth,
                                                      std::uint32_t index) const {
    if (test.is_call(functions::kIsNull)) return with_nulls({.column = index, .wanted = truth});
    const Column& column = *columns_.as_stored(index);
    Range passing = {.column = index, .outside = !truth};
    if (column.scaled() != nullptr) {
      const std::optional<Bounds> range = scaled_range_passing(test, column);
      if (!range) return std::nullopt;
      passing.values = column.scaled();
      passing.range = *range;
    } else {
      const std::optional<LongRange> range = range_passing(test);
      if (!range || column.packed() == nullptr) return std::nullopt;
      passing.values = column.packed();
      passing.range = {.min = range->low, .max = range->high};
    }
    return with_range(passing);
  }

  SegmentCondition with_ids(Ids ids) const {
    const std::uint64_t size = ids.ids.size();
    if (size == 0 || size == ids.ids.id_count()) return decided((size != 0) == ids.holding);
    const BitmapIndex* index = columns_.as_stored(ids.column)->index();
    const double share = index != nullptr ? static_cast<double>(count_rows(*index, ids.ids)) /
                                                static_cast<double>(columns_.segment_rows())
                                          : static_cast<double>(size) / ids.ids.id_count();
    const double selectivity = ids.holding ? std::min(share, 1.0) : std::max(1 - share, 0.0);
    return {.form = std::move(ids), .selectivity = selectivity};
  }

  SegmentCondition with_range(Range range) const {
    const PackedInts& values = *range.values;
    Bounds held = values.bounds();
    if (columns_.fields()[range.column].name == kTimeColumn) {
      held = {.min = values.at(columns_.rows().first), .max = values.at(columns_.rows().end - 1)};
    }
    const Bounds met = {.min = std::max(range.range.min, held.min),
                        .max = std::min(range.range.max, held.max)};
    if (met.min > met.max || met == held) {
      const bool values_pass = (met == held) != range.outside;
      return values_pass ? with_nulls({.column = range.column, .wanted = false}) : decided(false);
    }
    const double share = sample_share(values, columns_.rows(), met);
    return {.form = range, .selectivity = range.outside ? 1 - share : share};
  }

  SegmentCondition with_nulls(Nulls nulls) const {
    if (columns_.as_stored(nulls.column)->null_bits().empty()) return decided(!nulls.wanted);
    return {.form = nulls, .selectivity = kUnknownSelectivity};
  }

  const SegmentColumns& columns_;
  const QueryContext& context_;
};

}  // namespace

SegmentCondition resolve_condition(const Condition& condition, const SegmentColumns& columns,
                                   const QueryContext& context) {
  return Resolver(columns, context).resolve(condition, columns.rows().size());
}

std::uint64_t count_rows(const BitmapIndex& index, const IdSet& ids) {
  std::uint64_t rows = 0;
  for (const IdSet::Range range : ids.ranges()) rows += index.count_rows(range.first, range.end);
  return rows;
}

}  // namespace ogham
