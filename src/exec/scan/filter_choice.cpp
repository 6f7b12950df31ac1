#include "exec/scan/filter_choice.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.h"
#include "segment/path_columns.h"

namespace ogham {
namespace {

// Rough costs in nanoseconds. Only their ratios matter.
constexpr double kIndexedRowCost = 1.5;
constexpr double kIndexedIdCost = 30;
constexpr double kBitmapRowCost = 0.008;  // Clearing and applying a bitmap, for each of its bits.
constexpr double kComparedRowCost = 0.06;
constexpr double kLookedUpRowCost = 0.45;
constexpr double kProbedRowCost = 4;  // Reading one row's id on its own.

class Chooser {
 public:
  Chooser(const SegmentColumns& columns, const QueryContext& context, FragmentStats& stats)
      : columns_(columns), context_(context), stats_(stats) {}

  /// `rows` is how many are expected to get this far.
  RowFilter choose(const SegmentCondition& condition, double rows) const {
    return std::visit([&](const auto& form) { return this->filter_for(form, rows); },
                      condition.form);
  }

 private:
  static RowFilter filter_for(SegmentCondition::Decided /*form*/, double /*rows*/) {
    fail_internal("a decided condition needs no filter");
  }

  RowFilter filter_for(const SegmentCondition::Junction& junction, double rows) const {
    std::vector<RowFilter> filters;
    for (const SegmentCondition& child : junction.children) {
      filters.push_back(choose(child, rows));
      rows *= junction.needs_all ? child.selectivity : 1 - child.selectivity;
    }
    return junction.needs_all ? filter_all(std::move(filters)) : filter_any(std::move(filters));
  }

  RowFilter filter_for(const SegmentCondition::Ids& test, double rows) const {
    const Column& column = *columns_.as_stored(test.column);
    if (column.is_multi_value()) return through_index(test.column, test.ids, test.holding);
    if (column.index() != nullptr && context_.index_use != IndexUse::kNever) {
      const bool forced = context_.index_use == IndexUse::kAlways;
      const double limit =
          forced ? std::numeric_limits<double>::infinity() : scan_cost(test.ids, rows);
      if (index_cost(*column.index(), test.ids) < limit)
        return through_index(test.column, test.ids, true);
      IdSet others = test.ids.complement();
      if (index_cost(*column.index(), others) < limit) {
        return through_index(test.column, std::move(others), false);
      }
    }
    note(test.column, stats_.scanned_columns);
    return filter_ids(*column.packed(), test.ids);
  }

  RowFilter filter_for(const SegmentCondition::Range& test, double /*rows*/) const {
    note(test.column, stats_.scanned_columns);
    const Column& column = *columns_.as_stored(test.column);
    RowFilter in_range = filter_range(*test.values, test.range, test.outside);
    if (column.null_bits().empty()) return in_range;
    return filter_all({filter_bits(column.null_bits(), false), std::move(in_range)});
  }

  RowFilter filter_for(SegmentCondition::Nulls test, double /*rows*/) const {
    note(test.column, stats_.scanned_columns);
    return filter_bits(columns_.as_stored(test.column)->null_bits(), test.wanted);
  }

  RowFilter filter_for(SegmentCondition::Evaluated evaluated, double rows) const {
    const ScanExpr& test = *evaluated.test->test;
    for (const std::uint32_t column : test.columns()) note(column, stats_.scanned_columns);
    return filter_by_evaluating(BoundExpr(test, columns_, static_cast<std::uint64_t>(rows)),
                                evaluated.test->truth, columns_, context_.cancellation);
  }

  RowFilter through_index(std::uint32_t column, IdSet ids, bool holding) const {
    note(column, stats_.indexed_columns);
    return filter_by_index(*columns_.as_stored(column)->index(), std::move(ids), holding,
                           columns_.segment_rows());
  }

  double index_cost(const BitmapIndex& index, const IdSet& ids) const {
    return (kIndexedRowCost * static_cast<double>(count_rows(index, ids))) +
           (kIndexedIdCost * static_cast<double>(ids.size())) +
           (kBitmapRowCost * static_cast<double>(columns_.segment_rows()));
  }

  double scan_cost(const IdSet& ids, double rows) const {
    const double row_cost =
        std::min(kComparedRowCost * static_cast<double>(ids.ranges().size()), kLookedUpRowCost);
    const double all_rows = columns_.rows().size();
    return std::min(row_cost * all_rows, (kProbedRowCost * rows) + (kBitmapRowCost * all_rows));
  }

  void note(std::uint32_t column, std::vector<std::string>& names) const {
    const std::string name = readable_column_name(columns_.fields()[column].name);
    if (!std::ranges::contains(names, name)) names.push_back(name);
  }

  const SegmentColumns& columns_;
  const QueryContext& context_;
  FragmentStats& stats_;
};

}  // namespace

RowFilter choose_filter(const SegmentCondition& condition, const SegmentColumns& columns,
                        const QueryContext& context, FragmentStats& stats) {
  return Chooser(columns, context, stats).choose(condition, columns.rows().size());
}

}  // namespace ogham
