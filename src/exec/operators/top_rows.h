#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "exec/query_context.h"
#include "plan/plan.h"
#include "vector/batch.h"

namespace ogham {

/// Keeps the first `limit` rows in some order. Once it has that many, the last one's leading key is
/// a cutoff that turns most rows away before their other columns are read or their strings made.
class TopRows {
 public:
  TopRows(std::vector<SortKey> keys, std::uint64_t limit, const QueryContext& context);

  /// The rows that are not ruled out by their value of the leading key.
  std::vector<std::uint32_t> candidates(const Vector& leading_key) const;

  void add(Batch rows);

  /// The rows kept, in order.
  Batch finish();

 private:
  void trim();
  void account();

  std::vector<SortKey> keys_;
  std::uint64_t limit_;
  QueryContext context_;
  std::vector<Batch> batches_;  // With their key columns flat.
  std::size_t rows_ = 0;
  std::optional<Value> cutoff_;
  Reservation memory_;
};

}  // namespace ogham
