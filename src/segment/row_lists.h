#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "segment/packed_ints.h"

namespace ogham {

/// Encodes the rows of each id as RowLists reads them. Row r holds `ids[r]`; or, if there are
/// `offsets`, the ids from `offsets[r]` up to `offsets[r + 1]`.
std::string encode_row_lists(std::span<const std::uint32_t> ids,
                             std::span<const std::uint32_t> offsets, std::size_t id_count);

/// The stored form of a bitmap index. A rare value's rows are packed row numbers, a middling
/// value's are a Roaring bitmap, and a common value's are only counted. A view of bytes that must
/// outlive it. Thread-safe; any call may throw kCorrupt.
class RowLists {
 public:
  RowLists() = default;
  RowLists(std::string_view bytes, std::size_t id_count, std::size_t rows);

  std::uint64_t count_rows(std::uint32_t first_id, std::uint32_t end_id) const;
  bool is_stored(std::uint32_t id) const;
  /// Sets the bit of each row that holds `id`, which must be stored.
  void add_rows(std::uint32_t id, std::span<std::uint64_t> bits) const;

 private:
  /// An id that is not rare.
  struct Frequent {
    std::uint32_t id = 0;
    std::uint64_t rows_through = 0;  // Of the frequent ids up to and including this one.
    std::string_view bitmap;         // Empty if the value is common.
  };

  /// The last frequent id that is at most `id`, or null.
  const Frequent* frequent_up_to(std::uint32_t id) const;
  void add_packed(std::uint64_t first, std::uint64_t count, std::span<std::uint64_t> bits) const;
  void add_bitmap(std::string_view stored, std::span<std::uint64_t> bits) const;

  std::size_t rows_ = 0;
  PackedInts rows_before_;  // For each id and one more, the row counts of all lower ids.
  PackedInts rare_rows_;
  std::vector<Frequent> frequent_;
};

}  // namespace ogham
