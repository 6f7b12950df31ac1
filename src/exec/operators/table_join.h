#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "exec/operators/join_index.h"
#include "exec/table.h"
#include "plan/plan.h"

namespace ogham {

/// Joins batches to a table in memory. Any number of threads may probe at once.
class TableJoin {
 public:
  /// The table has JoinIndex::kBytesPerRow booked for each row.
  TableJoin(Table right, const JoinStep& step, const QueryContext& context);

  /// The pairs that match. Sets the flag of each row of `left` that is in one.
  Batches probe(const Batch& left, std::span<std::uint8_t> left_matched);

  /// For a right or full join, after all probing.
  Batch unmatched_right() const;

 private:
  struct Pairs {
    std::vector<std::uint32_t> left;
    std::vector<std::uint32_t> right;

    void keep(std::span<const std::uint32_t> places);
  };

  Batch take(const Batch& left, Pairs& pairs, bool checks_keys, std::span<std::uint8_t> matched);
  std::vector<std::uint32_t> with_equal_keys(const Batch& left, const Batch& right) const;

  Table right_;
  std::vector<Evaluator> left_keys_;
  std::vector<Evaluator> right_keys_;
  std::optional<Evaluator> condition_;
  QueryContext context_;
  JoinIndex index_;
  std::vector<std::uint8_t> right_matched_;  // Empty unless it will be asked for.
};

}  // namespace ogham
