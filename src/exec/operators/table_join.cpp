#include "exec/operators/table_join.h"

#include <atomic>
#include <utility>

#include "vector/kernels.h"
#include "vector/order.h"

namespace ogham {

void TableJoin::Pairs::keep(std::span<const std::uint32_t> places) {
  for (std::vector<std::uint32_t>* rows : {&left, &right}) {
    for (std::size_t i = 0; i < places.size(); ++i) (*rows)[i] = (*rows)[places[i]];
    rows->resize(places.size());
  }
}

TableJoin::TableJoin(Table right, const JoinStep& step, const QueryContext& context)
    : right_(std::move(right)),
      left_keys_(step.left_keys.begin(), step.left_keys.end()),
      right_keys_(step.right_keys.begin(), step.right_keys.end()),
      context_(context),
      index_(right_.rows, right_keys_, context) {
  if (step.condition) condition_.emplace(*step.condition);
  if (step.keeps_unmatched_right()) {
    right_matched_.resize(right_.rows.rows);
  }
}

Batches TableJoin::probe(const Batch& left, std::span<std::uint8_t> left_matched) {
  const JoinKeys keys = evaluate_join_keys(left_keys_, left);
  const bool checks_keys = !JoinIndex::has_exact_words(keys.values);
  const std::vector<std::uint64_t> words = JoinIndex::words_of(keys.values);
  std::vector<std::uint32_t> chains = index_.find_chains(words);

  // Moves along the chains from `next` on, until the pairs fill a batch.
  const auto find_pairs = [&](std::size_t& next) {
    Pairs pairs = {.left = std::vector<std::uint32_t>(kBatchRows),
                   .right = std::vector<std::uint32_t>(kBatchRows)};
    std::size_t count = 0;
    for (; next < words.size(); ++next) {
      std::uint32_t row = chains[next];
      for (; row != JoinIndex::kNoRow && count < kBatchRows; row = index_.next_in_chain(row)) {
        pairs.left[count] = keys.rows[next];
        pairs.right[count] = row;
        count += static_cast<std::size_t>(index_.word_at(row) == words[next]);
      }
      chains[next] = row;
      if (row != JoinIndex::kNoRow) break;
    }
    pairs.left.resize(count);
    pairs.right.resize(count);
    return pairs;
  };
  for (std::size_t next = 0; next < words.size();) {
    context_.cancellation.check();
    Pairs pairs = find_pairs(next);
    if (!pairs.left.empty()) co_yield take(left, pairs, checks_keys, left_matched);
  }
}

Batch TableJoin::take(const Batch& left, Pairs& pairs, bool checks_keys,
                      std::span<std::uint8_t> matched) {
  Batch rows = left.take(Rows::list(pairs.left));
  const Batch right = right_.rows.take(Rows::list(pairs.right));
  rows.columns.append_range(right.columns);
  const auto keep = [&](const std::vector<std::uint32_t>& places) {
    if (places.size() == rows.rows) return;
    pairs.keep(places);
    rows = rows.take(Rows::list(places));
  };
  if (checks_keys) keep(with_equal_keys(rows, right));
  if (condition_ && rows.rows > 0) keep(condition_->select(rows));

  for (const std::uint32_t row : pairs.left) matched[row] = 1;
  if (right_matched_.empty()) return rows;
  for (const std::uint32_t row : pairs.right) {
    std::atomic_ref(right_matched_[row]).store(1, std::memory_order_relaxed);
  }
  return rows;
}

std::vector<std::uint32_t> TableJoin::with_equal_keys(const Batch& left, const Batch& right) const {
  std::vector<std::uint8_t> differ(left.rows);
  for (std::size_t key = 0; key < left_keys_.size(); ++key) {
    const Vector a = left_keys_[key].evaluate(left).flatten();
    const Vector b = right_keys_[key].evaluate(right).flatten();
    with_storage(a.type(), [&]<typename T> {
      for (std::size_t row = 0; row < differ.size(); ++row) {
        differ[row] |= compare_values(a.values<T>()[row], b.values<T>()[row]) != 0;
      }
    });
  }
  return list_flags(differ, 0);
}

Batch TableJoin::unmatched_right() const {
  return right_.rows.take(Rows::list(list_flags(right_matched_, 0)));
}

}  // namespace ogham
