#include "exec/operators/hash_join.h"

#include <algorithm>
#include <utility>

#include "expr/probe.h"
#include "vector/kernels.h"
#include "vector/key_table.h"

namespace ogham {
namespace {

constexpr std::uint32_t kNoRow = KeyTable::kAbsent;

std::vector<Type> types_of(std::span<const Expr> exprs) {
  std::vector<Type> types(exprs.size());
  std::ranges::transform(exprs, types.begin(), &Expr::type);
  return types;
}

Batch all_null(std::span<const Type> types, std::size_t rows) {
  Batch batch = {.rows = rows};
  for (const Type type : types) batch.columns.push_back(Vector::constant(type, {}, rows));
  return batch;
}

Batch side_by_side(Batch left, const Batch& right) {
  left.columns.append_range(right.columns);
  return left;
}

class HashJoin {
 public:
  HashJoin(JoinInput right, const JoinStep& step, const QueryContext& context)
      : right_(collect(*right.rows, right.types, context)),
        right_types_(std::move(right.types)),
        left_keys_(step.left_keys.begin(), step.left_keys.end()),
        keeps_left_(step.kind == JoinKind::kLeft || step.kind == JoinKind::kFull),
        cancellation_(context.cancellation),
        keys_(types_of(step.right_keys)),
        next_row_(right_.rows.rows, kNoRow),
        right_matched_(right_.rows.rows),
        index_memory_(context.memory) {
    if (step.condition) condition_.emplace(*step.condition);
    index_right(std::vector<Evaluator>(step.right_keys.begin(), step.right_keys.end()));
  }

  Batches probe(Batch left) {
    const JoinKeys keys = evaluate_join_keys(left_keys_, left);
    std::vector<std::uint32_t> numbers(keys.rows.size());
    keys_.find(keys.values.columns, numbers);

    left_matched_.assign(left.rows, 0);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] == KeyTable::kAbsent) continue;
      for (std::uint32_t row = first_row_[numbers[i]]; row != kNoRow; row = next_row_[row]) {
        left_rows_.push_back(keys.rows[i]);
        right_rows_.push_back(row);
        if (left_rows_.size() == kBatchRows) co_yield take_pairs(left);
      }
    }
    co_yield take_pairs(left);

    if (!keeps_left_) co_return;
    const std::vector<std::uint32_t> alone = list_flags(left_matched_, 0);
    co_yield side_by_side(left.take(Rows::list(alone)), all_null(right_types_, alone.size()));
  }

  Batch unmatched_right(std::span<const Type> left_types) const {
    const std::vector<std::uint32_t> alone = list_flags(right_matched_, 0);
    return side_by_side(all_null(left_types, alone.size()), right_.rows.take(Rows::list(alone)));
  }

 private:
  void index_right(std::span<const Evaluator> right_keys) {
    // From the end, so that each key's chain lists its rows in their order.
    for (std::size_t end = right_.rows.rows; end > 0;) {
      cancellation_.check();
      const std::size_t first = end - std::min(end, kBatchRows);
      const JoinKeys keys =
          evaluate_join_keys(right_keys, right_.rows.take(Rows::range(first, end - first)));
      std::vector<std::uint32_t> numbers(keys.rows.size());
      keys_.insert(keys.values.columns, numbers);
      first_row_.resize(keys_.size(), kNoRow);
      for (std::size_t i = numbers.size(); i-- > 0;) {
        const auto row = static_cast<std::uint32_t>(first + keys.rows[i]);
        next_row_[row] = std::exchange(first_row_[numbers[i]], row);
      }
      index_memory_.resize(keys_.memory_bytes() +
                           ((first_row_.capacity() + next_row_.size()) * sizeof(std::uint32_t)));
      end = first;
    }
  }

  /// The pairs collected so far that meet the condition.
  Batch take_pairs(const Batch& left) {
    cancellation_.check();
    Batch pairs =
        side_by_side(left.take(Rows::list(left_rows_)), right_.rows.take(Rows::list(right_rows_)));
    Rows kept = Rows::range(0, pairs.rows);
    std::vector<std::uint32_t> passing;
    if (condition_ && pairs.rows > 0) {
      passing = condition_->select(pairs);
      kept = Rows::list(passing);
      pairs = pairs.take(kept);
    }
    for (std::size_t i = 0; i < kept.size(); ++i) {
      left_matched_[left_rows_[kept[i]]] = 1;
      right_matched_[right_rows_[kept[i]]] = 1;
    }
    left_rows_.clear();
    right_rows_.clear();
    return pairs;
  }

  Table right_;
  std::vector<Type> right_types_;
  std::vector<Evaluator> left_keys_;
  std::optional<Evaluator> condition_;
  bool keeps_left_;
  const Cancellation& cancellation_;

  KeyTable keys_;
  std::vector<std::uint32_t> first_row_;  // By key.
  std::vector<std::uint32_t> next_row_;   // By right row: the next with the same key.
  std::vector<std::uint8_t> right_matched_;
  Reservation index_memory_;

  // For the left batch at hand.
  std::vector<std::uint32_t> left_rows_;
  std::vector<std::uint32_t> right_rows_;
  std::vector<std::uint8_t> left_matched_;
};

}  // namespace

JoinKeys evaluate_join_keys(std::span<const Evaluator> keys, const Batch& rows) {
  Batch values = {.rows = rows.rows};
  std::vector<std::uint8_t> has_null(rows.rows);
  for (const Evaluator& key : keys) {
    const Vector& flat = values.columns.emplace_back(key.evaluate(rows).flatten());
    check_join_key(flat);
    for (std::size_t row = 0; row < flat.nulls().size(); ++row) has_null[row] |= flat.nulls()[row];
  }
  std::vector<std::uint32_t> present = list_flags(has_null, 0);
  if (present.size() < rows.rows) values = values.take(Rows::list(present));
  return {.values = std::move(values), .rows = std::move(present)};
}

Batches join_rows(JoinInput left, JoinInput right, JoinStep step, QueryContext context) {
  HashJoin join(std::move(right), step, context);
  while (std::optional<Batch> batch = left.rows->next()) {
    co_yield std::ranges::elements_of(join.probe(std::move(*batch)));
  }
  if (step.kind == JoinKind::kRight || step.kind == JoinKind::kFull) {
    co_yield std::ranges::elements_of(in_pieces(join.unmatched_right(left.types)));
  }
}

}  // namespace ogham
