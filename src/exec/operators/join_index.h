#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "exec/query_context.h"
#include "expr/evaluator.h"

namespace ogham {

/// The values of a join's keys for some rows, and the rows that can match: those with no NULL key.
struct JoinKeys {
  Batch values;  // Of those rows only.
  std::vector<std::uint32_t> rows;
};

JoinKeys evaluate_join_keys(std::span<const Evaluator> keys, const Batch& rows);

/// Finds the rows of a table by a word for their keys: the key itself if it is one integer, and
/// otherwise a hash. Built on all threads, and thread-safe.
class JoinIndex {
 public:
  static constexpr std::uint32_t kNoRow = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::size_t kBytesPerRow = 28;

  JoinIndex(const Batch& table, std::span<const Evaluator> keys, const QueryContext& context);

  /// Whether equal words mean equal keys.
  static bool has_exact_words(const Batch& keys);
  static std::vector<std::uint64_t> words_of(const Batch& keys);

  /// For each word, the first row of the chain on which all of its rows lie, or kNoRow.
  std::vector<std::uint32_t> find_chains(std::span<const std::uint64_t> words) const;

  /// In a small table, a chain is in the order of its rows.
  std::uint32_t next_in_chain(std::uint32_t row) const { return links_[row].next; }
  std::uint64_t word_at(std::uint32_t row) const { return links_[row].word; }

 private:
  struct [[gnu::packed]] Link {
    std::uint64_t word;
    std::uint32_t next;
  };

  std::size_t slot_of(std::uint64_t word) const;
  void add(const JoinKeys& keys, std::size_t first_row);

  int shift_;
  std::unique_ptr<std::uint32_t[]> heads_;
  std::unique_ptr<Link[]> links_;  // By row.
};

}  // namespace ogham
