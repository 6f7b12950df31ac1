#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "vector/batch.h"
#include "vector/hash_index.h"
#include "vector/string_interner.h"

namespace ogham {

/// Numbers distinct tuples of values from 0, in the order first seen. NULL equals NULL here, and
/// doubles are equal as compare_values has it. Keys may have any shape but a list.
class KeyTable {
 public:
  static constexpr std::uint32_t kAbsent = HashIndex::kAbsent;

  explicit KeyTable(std::vector<Type> types);

  std::size_t size() const { return index_.size(); }
  std::size_t memory_bytes() const;

  /// Makes room for so many more tuples at once.
  void make_room_for(std::size_t count) { index_.make_room_for(count); }

  /// Sets the number of each row's tuple, adding those that are new.
  void insert(std::span<const Vector> keys, std::span<std::uint32_t> numbers);
  /// Sets the number of each row's tuple, or kAbsent. Any number of threads may find at once.
  void find(std::span<const Vector> keys, std::span<std::uint32_t> numbers) const;

  /// The tuples with these numbers, by column.
  std::vector<Vector> keys(Rows numbers) const;

 private:
  /// Tuples one after another, each value as a word: its bits, or for a string its interned id.
  struct Tuples {
    std::vector<std::uint64_t> words;
    std::vector<std::uint8_t> nulls;  // Beside each word; empty until one is NULL.
  };

  template <typename NumberStrings>
  Tuples encode(std::span<const Vector> keys, std::size_t rows,
                const NumberStrings& number_strings) const;
  std::vector<std::uint64_t> hash(const Tuples& tuples, std::size_t rows) const;
  bool equals(const Tuples& tuples, std::size_t row, std::uint32_t number) const;

  std::vector<Type> types_;
  HashIndex index_;
  Tuples stored_;
  StringInterner strings_;
};

/// A hash of each row's values, the same in every batch. Ids of a dictionary vector are hashed as
/// they are, so equal values must come with equal ids.
std::vector<std::uint64_t> hash_rows(std::span<const Vector> columns, std::size_t rows);

}  // namespace ogham
