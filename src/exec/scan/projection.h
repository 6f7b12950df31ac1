#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "exec/scan/scan.h"
#include "exec/scan/scan_expr.h"

namespace ogham {

std::vector<ScanExpr> prepare_exprs(std::span<const Expr> exprs, const Scan& scan);

/// Computes some expressions over one segment's rows. `exprs` and `scan` outlive it.
class Projection {
 public:
  Projection(std::span<const ScanExpr> exprs, Scan& scan, std::size_t segment,
             FragmentStats& stats);

  std::size_t segment() const { return segment_; }
  KeyDomain domain(std::size_t column) const { return exprs_[column].domain(); }

  Batch evaluate(Rows rows) const;
  Vector evaluate_column(std::size_t column, Rows rows) const;

 private:
  std::size_t segment_;
  const SegmentColumns& columns_;
  std::vector<BoundExpr> exprs_;
};

}  // namespace ogham
