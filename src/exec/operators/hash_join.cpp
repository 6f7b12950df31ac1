#include "exec/operators/hash_join.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "exec/spill/spilled_rows.h"
#include "expr/probe.h"
#include "vector/kernels.h"
#include "vector/key_table.h"

namespace ogham {
namespace {

constexpr std::uint32_t kNoRow = KeyTable::kAbsent;
constexpr std::size_t kIndexBytesPerRow = 32;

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
  HashJoin(Table right, const JoinStep& step, const QueryContext& context)
      : right_(std::move(right)),
        left_keys_(step.left_keys.begin(), step.left_keys.end()),
        context_(context),
        keys_(types_of(step.right_keys)),
        next_row_(right_.rows.rows, kNoRow),
        right_matched_(right_.rows.rows),
        index_memory_(context.memory) {
    if (step.condition) condition_.emplace(*step.condition);
    index_right(std::vector<Evaluator>(step.right_keys.begin(), step.right_keys.end()));
  }

  /// The pairs that match.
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
  }

  /// 1 for each row of the batch last probed that was in a pair.
  std::span<const std::uint8_t> left_matched() const { return left_matched_; }

  Batch unmatched_right(std::span<const Type> left_types) const {
    const std::vector<std::uint32_t> alone = list_flags(right_matched_, 0);
    return side_by_side(all_null(left_types, alone.size()), right_.rows.take(Rows::list(alone)));
  }

 private:
  void index_right(std::span<const Evaluator> right_keys) {
    // From the end, so that each key's chain lists its rows in their order.
    for (std::size_t end = right_.rows.rows; end > 0;) {
      context_.cancellation.check();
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
      // One that can spill has left room for this.
      const std::size_t chain_bytes =
          (first_row_.capacity() + next_row_.size()) * sizeof(std::uint32_t);
      hold_or_spill(index_memory_, keys_.memory_bytes() + chain_bytes, context_);
      end = first;
    }
  }

  /// The pairs collected so far that meet the condition.
  Batch take_pairs(const Batch& left) {
    context_.cancellation.check();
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
  std::vector<Evaluator> left_keys_;
  std::optional<Evaluator> condition_;
  QueryContext context_;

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

/// Joins in memory if the right input fits there. Otherwise it divides both inputs by their keys
/// and joins each pair of divisions in the same way. Rows that keys cannot divide are joined one
/// tableful at a time.
class Joiner {
 public:
  Joiner(JoinStep step, std::vector<Type> left_types, std::vector<Type> right_types,
         const QueryContext& context)
      : step_(std::move(step)),
        left_types_(std::move(left_types)),
        right_types_(std::move(right_types)),
        context_(context) {}

  Batches join(Stream left, Stream right, std::size_t depth) const {
    Table table = collect_right(*right);
    if (table.is_whole) {
      right.reset();
      co_yield std::ranges::elements_of(in_memory(std::move(left), std::move(table)));
      co_return;
    }
    const auto file = std::make_shared<SpillFile>(*context_.spill);
    SpillBuckets rights(file, depth);
    divide(stream_of(in_pieces(std::move(table.rows))), step_.right_keys, rights);
    table.memory.resize(0);
    const std::size_t right_rows =
        table.rows.rows + divide(std::move(right), step_.right_keys, rights);
    SpillBuckets lefts(file, depth);
    divide(std::move(left), step_.left_keys, lefts);

    for (std::size_t bucket = 0; bucket < SpillBuckets::kCount; ++bucket) {
      if (lefts[bucket].rows() == 0 && !keeps_right()) continue;
      Stream own_right = rights[bucket].read(context_.cancellation);
      if (rights[bucket].rows() == right_rows || depth + 1 == SpillBuckets::kDepthMax) {
        co_yield std::ranges::elements_of(by_tablefuls(lefts[bucket], std::move(own_right)));
      } else {
        co_yield std::ranges::elements_of(
            join(lefts[bucket].read(context_.cancellation), std::move(own_right), depth + 1));
      }
    }
  }

 private:
  bool keeps_left() const { return step_.kind == JoinKind::kLeft || step_.kind == JoinKind::kFull; }
  bool keeps_right() const {
    return step_.kind == JoinKind::kRight || step_.kind == JoinKind::kFull;
  }

  Table collect_right(BatchStream& right) const {
    return collect_some(right, right_types_, can_spill(context_) ? kIndexBytesPerRow : 0, context_);
  }

  Batch unmatched_left(const Batch& left, std::span<const std::uint8_t> matched) const {
    const std::vector<std::uint32_t> alone = list_flags(matched, 0);
    return side_by_side(left.take(Rows::list(alone)), all_null(right_types_, alone.size()));
  }

  /// Returns the number of rows.
  std::size_t divide(Stream rows, std::span<const Expr> keys, SpillBuckets& buckets) const {
    const std::vector<Evaluator> evaluators(keys.begin(), keys.end());
    std::size_t count = 0;
    while (const std::optional<Batch> batch = rows->next()) {
      context_.cancellation.check();
      std::vector<Vector> values;
      for (const Evaluator& key : evaluators)
        check_join_key(values.emplace_back(key.evaluate(*batch).flatten()));
      buckets.add(*batch, values);
      count += batch->rows;
    }
    return count;
  }

  Batches in_memory(Stream left, Table right) const {
    HashJoin join(std::move(right), step_, context_);
    while (const std::optional<Batch> batch = left->next()) {
      co_yield std::ranges::elements_of(join.probe(*batch));
      if (keeps_left()) co_yield unmatched_left(*batch, join.left_matched());
    }
    if (keeps_right())
      co_yield std::ranges::elements_of(in_pieces(join.unmatched_right(left_types_)));
  }

  Batches by_tablefuls(SpilledRows left, Stream right) const {
    std::vector<bool> matched(left.rows());
    for (bool is_last = false; !is_last;) {
      Table table = collect_right(*right);
      is_last = table.is_whole;
      HashJoin join(std::move(table), step_, context_);
      auto so_far = matched.begin();
      const Stream batches = left.read(context_.cancellation);
      while (const std::optional<Batch> batch = batches->next()) {
        co_yield std::ranges::elements_of(join.probe(*batch));
        std::vector<std::uint8_t> flags(std::from_range, join.left_matched());
        for (std::uint8_t& flag : flags) {
          if (*so_far) flag = 1;
          *so_far++ = flag != 0;
        }
        if (is_last && keeps_left()) co_yield unmatched_left(*batch, flags);
      }
      if (keeps_right())
        co_yield std::ranges::elements_of(in_pieces(join.unmatched_right(left_types_)));
    }
  }

  JoinStep step_;
  std::vector<Type> left_types_;
  std::vector<Type> right_types_;
  QueryContext context_;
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
  const Joiner joiner(std::move(step), std::move(left.types), std::move(right.types), context);
  co_yield std::ranges::elements_of(joiner.join(std::move(left.rows), std::move(right.rows), 0));
}

}  // namespace ogham
