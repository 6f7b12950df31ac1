#include "exec/scan/projection.h"

#include <algorithm>

namespace ogham {

std::vector<ScanExpr> prepare_exprs(std::span<const Expr> exprs, const Scan& scan) {
  std::vector<ScanExpr> prepared;
  prepared.reserve(exprs.size());
  for (const Expr& expr : exprs) prepared.emplace_back(expr, scan.fragment().columns);
  return prepared;
}

Projection::Projection(std::span<const ScanExpr> exprs, Scan& scan, std::size_t segment,
                       FragmentStats& stats)
    : segment_(segment), columns_(scan.columns(segment)) {
  std::uint64_t rows = scan.expected_rows(segment, stats);
  const auto* output = std::get_if<RowsOutput>(&scan.fragment().output);
  if (output != nullptr && output->order.empty())
    rows = std::min(rows, output->limit.value_or(rows));
  exprs_.reserve(exprs.size());
  for (const ScanExpr& expr : exprs) exprs_.emplace_back(expr, columns_, rows);
}

Batch Projection::evaluate(Rows rows) const {
  ScanBatch source(columns_, rows);
  Batch batch = {.rows = rows.size()};
  batch.columns.reserve(exprs_.size());
  for (const BoundExpr& expr : exprs_) batch.columns.push_back(expr.evaluate(source));
  return batch;
}

Vector Projection::evaluate_column(std::size_t column, Rows rows) const {
  ScanBatch source(columns_, rows);
  return exprs_[column].evaluate(source);
}

}  // namespace ogham
