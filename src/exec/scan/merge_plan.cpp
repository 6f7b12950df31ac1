#include "exec/scan/merge_plan.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "exec/group/aggregator.h"
#include "exec/scan/slice_groups.h"

namespace ogham {
namespace {

// Up to this many strings are hashed in about the time that looking up shared ids takes.
constexpr std::uint64_t kMergedByValueMax = 2000;

// Shared ids are built by a query that is expected to see this many times fewer rows than they
// have entries, in the hope of queries to come; but not by one that sees fewer still.
constexpr std::uint64_t kEntriesPerRowMax = 8;

bool is_string_column(const Expr& expr) {
  return expr.is_column() && expr.type == kStringType;
}

/// About how many different values `expr` has in a segment; `rows` if that is unknown.
std::uint64_t estimate_values(const Expr& expr, const SegmentColumns& columns, std::uint64_t rows) {
  // A function of the time, most often a bucket, has few values in a segment.
  constexpr std::uint64_t kTimeFunctionValues = 24;
  std::uint64_t values = 1;
  for (const std::uint32_t index : columns_of(expr)) {
    const Column* column = columns.as_stored(index);
    std::uint64_t own = rows;
    if (columns.fields()[index].name == kTimeColumn && !expr.is_column()) {
      own = kTimeFunctionValues;
    } else if (column != nullptr && column->dictionary()) {
      own = column->dictionary()->size();
    } else if (column != nullptr && column->packed() != nullptr) {
      own = KeyDomain{.bounds = column->packed()->bounds()}.size().value_or(rows);
    }
    values = std::min(values * own, rows);
  }
  return values;
}

/// About how many groups each segment will have.
std::vector<std::uint64_t> estimate_groups(std::span<const Expr> keys, const Scan& scan,
                                           std::span<const std::uint64_t> expected_rows) {
  std::vector<std::uint64_t> estimates(expected_rows.size());
  for (std::size_t segment = 0; segment < expected_rows.size(); ++segment) {
    const std::uint64_t rows = expected_rows[segment];
    if (rows == 0) continue;
    std::uint64_t groups = 1;
    for (const Expr& key : keys) {
      groups = std::min(groups * estimate_values(key, scan.columns(segment), rows), rows);
    }
    estimates[segment] = groups;
  }
  return estimates;
}

std::uint64_t total(std::span<const std::uint64_t> counts) {
  return std::reduce(counts.begin(), counts.end());
}

/// Whether merging these groups from a cache would be much less work than reading the rows.
bool are_worth_caching(std::span<const std::uint64_t> groups, const Scan& scan) {
  constexpr std::uint64_t kRowsPerGroupMin = 32;
  constexpr std::uint64_t kFreeGroups = 64;  // They cost about as much as opening a segment.
  std::uint64_t allowed = 0;
  for (std::size_t segment = 0; segment < groups.size(); ++segment) {
    if (groups[segment] > kValuesApartMax) return false;
    allowed += kFreeGroups + (scan.columns(segment).rows().size() / kRowsPerGroupMin);
  }
  return total(groups) <= allowed;
}

/// The bounds of an integer column over the segments that will be read.
std::optional<Bounds> bounds_of(std::uint32_t index, const Scan& scan,
                                std::span<const std::uint64_t> expected_rows) {
  std::optional<Bounds> all;
  for (std::size_t segment = 0; segment < expected_rows.size(); ++segment) {
    if (expected_rows[segment] == 0) continue;
    const Column* column = scan.columns(segment).as_stored(index);
    if (column == nullptr || column->packed() == nullptr) return std::nullopt;
    const Bounds own = column->packed()->bounds();
    all =
        all ? Bounds{.min = std::min(all->min, own.min), .max = std::max(all->max, own.max)} : own;
  }
  return all;
}

std::optional<SharedIds> share_column(std::uint32_t index, const Scan& scan,
                                      std::span<const std::uint64_t> expected_rows,
                                      SharedDictionaries& shared) {
  std::vector<std::shared_ptr<const Dictionary>> dictionaries;
  for (std::size_t segment = 0; segment < expected_rows.size(); ++segment) {
    if (expected_rows[segment] == 0) continue;
    const Column* column = scan.columns(segment).as_stored(index);
    if (column == nullptr) return std::nullopt;
    dictionaries.push_back(column->dictionary());
  }
  if (dictionaries.size() == 1) return SharedIds{.dictionary = dictionaries[0]};
  const std::uint64_t rows = total(expected_rows);
  return shared.share(scan.fragment().datasource, scan.fragment().columns[index].name, dictionaries,
                      rows * kEntriesPerRowMax, scan.context());
}

}  // namespace

MergePlan::MergePlan(const Scan& scan, std::span<const std::uint64_t> expected_rows,
                     SharedDictionaries& shared) {
  const auto& step = std::get<AggregateStep>(scan.fragment().output);
  domains_ = open_domains(step);
  std::vector<Expr> merged = step.keys;
  for (const AggregateCall& call : step.aggregates) {
    if (call.distinct) merged.push_back(call.args[0]);
  }
  const std::vector<std::uint64_t> values = estimate_groups(merged, scan, expected_rows);
  keeps_segments_apart_ = scan.fragment().keeps_slices_apart && are_worth_caching(values, scan);
  if (keeps_segments_apart_) return;
  expected_groups_ = total(estimate_groups(step.keys, scan, expected_rows));
  if (total(values) <= kMergedByValueMax) return;

  std::map<std::uint32_t, std::shared_ptr<const Dictionary>> dictionaries;
  for (const Expr& expr : merged) {
    if (!is_string_column(expr) || dictionaries.contains(expr.column)) continue;
    std::optional<SharedIds> ids = share_column(expr.column, scan, expected_rows, shared);
    dictionaries[expr.column] = ids ? ids->dictionary : nullptr;
    if (ids) shared_.push_back(std::move(*ids));
  }

  std::uint64_t combinations = 1;
  for (std::size_t key = 0; key < step.keys.size(); ++key) {
    const Expr& expr = step.keys[key];
    if (is_string_column(expr) && dictionaries[expr.column]) {
      domains_[key] = KeyDomain::of(dictionaries[expr.column]);
    } else if (expr.is_column() && expr.type.storage() == Storage::kLong) {
      domains_[key].bounds = bounds_of(expr.column, scan, expected_rows);
    }
    const __uint128_t size = domains_[key].size().value_or(expected_groups_);
    combinations =
        static_cast<std::uint64_t>(std::min<__uint128_t>(combinations * size, expected_groups_));
  }
  expected_groups_ = combinations;
}

void MergePlan::translate(Batch& batch) const {
  if (shared_.empty()) return;
  for (Vector& column : batch.columns) column = translated(column);
}

Vector MergePlan::translated(const Vector& values) const {
  if (values.shape() == Vector::Shape::kList) {
    return Vector::list(values.type(), values.offsets(), translated(values.elements()));
  }
  for (const SharedIds& shared : shared_) {
    const auto found = shared.maps.find(values.dictionary().get());
    if (found == shared.maps.end()) continue;
    Vector result = Vector::encoded(shared.dictionary, values.size());
    std::ranges::transform(values.ids(), result.mutable_ids().begin(),
                           [map = std::span(*found->second)](std::uint32_t id) { return map[id]; });
    return result;
  }
  return values;
}

}  // namespace ogham
