#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "exec/query_context.h"
#include "plan/plan.h"

namespace ogham {

/// How many rows make a task of a sort.
constexpr std::size_t kSortTaskRows = 32 * kBatchRows;

/// Packs some rows' keys and numbers into unsigned words that sort as the rows do. Each key takes
/// only the bits in which those rows differ. Thread-safe.
class SortWords {
 public:
  /// `batch` outlives this, and its key columns are flat or lists of flat values.
  SortWords(const Batch& batch, std::span<const SortKey> keys, std::span<const std::uint32_t> rows,
            const QueryContext& context);

  /// At most 128, of which the lowest row_bits() are the row's number.
  unsigned bits() const { return bits_; }
  unsigned row_bits() const { return row_bits_; }
  /// Whether rows whose words differ only in their numbers tie. If not, they are yet to be sorted.
  bool is_exact() const { return is_exact_; }

  /// For at most kBatchRows rows.
  void pack(std::span<const std::uint32_t> rows, std::span<std::uint64_t> words) const;
  void pack(std::span<const std::uint32_t> rows, std::span<__uint128_t> words) const;

 private:
  struct Digit {
    const Vector* column = nullptr;
    SortKey key;
    std::size_t shared_bytes = 0;  // With which every string starts.
    bool has_nulls = false;        // A bit before the value then tells them apart.
    std::uint64_t least = 0;
    unsigned bits = 0;
    unsigned dropped_bits = 0;

    void read(std::span<const std::uint32_t> rows, std::span<std::uint64_t> values) const;
  };

  void add_digit(Digit digit, std::span<const std::uint32_t> rows, const QueryContext& context);
  template <typename Word>
  void pack_into(std::span<const std::uint32_t> rows, std::span<Word> words) const;

  unsigned row_bits_;
  unsigned bits_;
  bool is_exact_ = true;
  std::vector<Digit> digits_;
};

}  // namespace ogham
