#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/granularity.h"
#include "exec/group/key_domain.h"
#include "exec/scan/column_function.h"
#include "exec/scan/integer_codes.h"
#include "exec/scan/segment_columns.h"
#include "exec/scan/time_buckets.h"
#include "expr/evaluator.h"

namespace ogham {

/// An expression over a fragment's columns, prepared once for all segments. The parts of it that
/// depend on one string column, or on one time bucket, need computing only once for each
/// dictionary entry or bucket. So does a whole expression of one integer column, for each value
/// within the column's bounds. Thread-safe.
class ScanExpr {
 public:
  ScanExpr(Expr expr, std::span<const Field> fields);

  const Expr& expr() const { return expr_; }
  std::span<const std::uint32_t> columns() const { return columns_; }

  /// Set if the whole expression is a function of one string column.
  const ColumnFunction* as_string_function() const;

 private:
  friend class BoundExpr;

  struct Part {
    ColumnFunction function;
    Type column_type;
    std::optional<Granularity> granularity;  // Set for a function of a time bucket.
  };

  void take_parts(Expr& expr, std::span<const Field> fields);

  Expr expr_;
  std::vector<std::uint32_t> columns_;
  Evaluator whole_;
  std::vector<Part> parts_;
  // What is left around the parts, which it reads as further columns. Unset if a part is all.
  std::optional<Evaluator> rest_;
  std::vector<std::uint32_t> rest_columns_;
};

/// A ScanExpr for one segment. Both outlive it. Thread-safe.
class BoundExpr {
 public:
  BoundExpr(const ScanExpr& expr, const SegmentColumns& columns, std::uint64_t expected_rows);

  Vector evaluate(ScanBatch& batch) const;

  /// What evaluate() yields in this segment, or the elements of it if that is multi-value.
  KeyDomain domain() const;

 private:
  struct Part {
    std::uint32_t column = 0;
    std::optional<TimeBuckets> buckets;
    std::optional<IntegerCodes> integers;
    std::shared_ptr<const Dictionary> results;

    Vector read(ScanBatch& batch) const;
  };

  std::optional<Part> bind(const ScanExpr::Part& part, std::uint64_t expected_rows) const;

  const ScanExpr* expr_;
  const SegmentColumns* columns_;
  std::vector<Part> parts_;  // All of the expression's, or none if this segment does not suit them.
};

}  // namespace ogham
