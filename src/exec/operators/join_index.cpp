#include "exec/operators/join_index.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "base/hash.h"
#include "expr/probe.h"
#include "vector/kernels.h"
#include "vector/key_table.h"

namespace ogham {
namespace {

constexpr std::size_t kTaskRows = 64 * kBatchRows;

std::size_t count_tasks(std::size_t rows) {
  return (rows + kTaskRows - 1) / kTaskRows;
}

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

JoinIndex::JoinIndex(const Batch& table, std::span<const Evaluator> keys,
                     const QueryContext& context)
    : shift_(std::countl_zero<std::uint64_t>((2 * table.rows) + 1)),
      links_(std::make_unique_for_overwrite<Link[]>(table.rows)) {
  const std::size_t slots = std::size_t{1} << (64 - shift_);
  heads_ = std::make_unique_for_overwrite<std::uint32_t[]>(slots);
  context.workers.run(count_tasks(slots), [&](std::size_t task, std::size_t /*worker*/) {
    std::fill_n(&heads_[task * kTaskRows], std::min(kTaskRows, slots), kNoRow);
  });
  context.workers.run(count_tasks(table.rows), [&](std::size_t task, std::size_t /*worker*/) {
    // From the end, because each row goes to the front of its chain.
    const std::size_t start = task * kTaskRows;
    for (std::size_t end = std::min(start + kTaskRows, table.rows); end > start;) {
      context.cancellation.check();
      const std::size_t first = end - std::min(end - start, kBatchRows);
      add(evaluate_join_keys(keys, table.take(Rows::range(first, end - first))), first);
      end = first;
    }
  });
}

bool JoinIndex::has_exact_words(const Batch& keys) {
  return keys.columns.empty() ||
         (keys.columns.size() == 1 && keys.columns[0].type().storage() == Storage::kLong);
}

std::vector<std::uint64_t> JoinIndex::words_of(const Batch& keys) {
  if (keys.columns.empty() || !has_exact_words(keys)) return hash_rows(keys.columns, keys.rows);
  return {std::from_range, keys.columns[0].values<std::int64_t>()};
}

inline std::size_t JoinIndex::slot_of(std::uint64_t word) const {
  return hash_word(word) >> shift_;
}

void JoinIndex::add(const JoinKeys& keys, std::size_t first_row) {
  const std::vector<std::uint64_t> words = words_of(keys.values);
  for (const std::uint64_t word : words) __builtin_prefetch(&heads_[slot_of(word)], 1);
  for (std::size_t i = words.size(); i-- > 0;) {
    const auto row = static_cast<std::uint32_t>(first_row + keys.rows[i]);
    const std::atomic_ref head(heads_[slot_of(words[i])]);
    links_[row] = {.word = words[i], .next = head.exchange(row, std::memory_order_relaxed)};
  }
}

std::vector<std::uint32_t> JoinIndex::find_chains(std::span<const std::uint64_t> words) const {
  // Each loop's misses of the cache overlap, since none depends on another.
  std::vector<std::uint32_t> rows(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) rows[i] = heads_[slot_of(words[i])];
  for (const std::uint32_t row : rows) {
    if (row != kNoRow) __builtin_prefetch(&links_[row]);
  }
  for (const std::uint32_t row : rows) {
    if (row != kNoRow && links_[row].next != kNoRow) __builtin_prefetch(&links_[links_[row].next]);
  }
  return rows;
}

}  // namespace ogham
