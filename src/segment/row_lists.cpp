#include "segment/row_lists.h"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <new>
#include <numeric>
#include <utility>

#include <roaring/roaring.h>

#include "segment/bytes.h"

namespace ogham {
namespace {

using Bitmap = std::unique_ptr<roaring_bitmap_t, decltype(&roaring_bitmap_free)>;

constexpr std::size_t kRowsAtOnce = 256;

enum class Frequency : std::uint8_t { kRare, kMiddling, kCommon };

Frequency frequency_of(std::size_t count, std::size_t rows) {
  // Above 3% of the rows, scanning the ids beats reading a list. Short lists cost nothing to keep.
  if (count > std::max<std::size_t>(rows / 32, 1024)) return Frequency::kCommon;
  // Roaring's 16 bits a row repay its headers from about 16 rows in every 65,536.
  return count > std::max<std::size_t>(rows / 4096, 64) ? Frequency::kMiddling : Frequency::kRare;
}

/// Calls `visit(id, row)` once for each distinct id of each row, in row order.
template <typename Visit>
void for_each_occurrence(std::span<const std::uint32_t> ids, std::span<const std::uint32_t> offsets,
                         std::size_t id_count, const Visit& visit) {
  if (offsets.empty()) {
    for (std::uint32_t row = 0; row < ids.size(); ++row) visit(ids[row], row);
    return;
  }
  std::vector<std::uint32_t> last_row(id_count, std::numeric_limits<std::uint32_t>::max());
  for (std::uint32_t row = 0; row + 1 < offsets.size(); ++row) {
    for (const std::uint32_t id : ids.subspan(offsets[row], offsets[row + 1] - offsets[row])) {
      if (std::exchange(last_row[id], row) != row) visit(id, row);
    }
  }
}

/// The rows of the rare ids in id order, followed by those of the middling ids.
struct SortedRows {
  std::vector<std::uint32_t> rows;
  std::size_t rare_count = 0;
};

SortedRows sort_rows_by_id(std::span<const std::uint32_t> ids,
                           std::span<const std::uint32_t> offsets,
                           std::span<const std::uint32_t> counts, std::size_t rows) {
  constexpr std::uint32_t kNotListed = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> next(counts.size(), kNotListed);
  std::uint32_t listed = 0;
  const auto make_room = [&](Frequency frequency) {
    for (std::size_t id = 0; id < counts.size(); ++id) {
      if (frequency_of(counts[id], rows) != frequency) continue;
      next[id] = std::exchange(listed, listed + counts[id]);
    }
  };
  make_room(Frequency::kRare);
  const std::size_t rare_count = listed;
  make_room(Frequency::kMiddling);

  SortedRows sorted{.rows = std::vector<std::uint32_t>(listed), .rare_count = rare_count};
  if (listed == 0) return sorted;
  for_each_occurrence(ids, offsets, counts.size(), [&](std::uint32_t id, std::uint32_t row) {
    if (next[id] != kNotListed) sorted.rows[next[id]++] = row;
  });
  return sorted;
}

std::string encode_bitmap(std::span<const std::uint32_t> rows) {
  const Bitmap bitmap(roaring_bitmap_of_ptr(rows.size(), rows.data()), roaring_bitmap_free);
  if (!bitmap) throw std::bad_alloc();
  roaring_bitmap_run_optimize(bitmap.get());
  std::string bytes(roaring_bitmap_portable_size_in_bytes(bitmap.get()), '\0');
  roaring_bitmap_portable_serialize(bitmap.get(), bytes.data());
  return bytes;
}

void set_bits(std::span<const std::uint32_t> rows, std::size_t row_count,
              std::span<std::uint64_t> bits) {
  for (const std::uint32_t row : rows) {
    check_stored(row < row_count, "an index lists a row that does not exist");
    bits[row / 64] |= std::uint64_t{1} << (row % 64);
  }
}

}  // namespace

std::string encode_row_lists(std::span<const std::uint32_t> ids,
                             std::span<const std::uint32_t> offsets, std::size_t id_count) {
  const std::size_t rows = offsets.empty() ? ids.size() : offsets.size() - 1;
  std::vector<std::uint32_t> counts(id_count);
  for_each_occurrence(ids, offsets, id_count,
                      [&](std::uint32_t id, std::uint32_t) { ++counts[id]; });
  std::vector<std::uint32_t> rows_before(id_count + 1);
  std::partial_sum(counts.begin(), counts.end(), rows_before.begin() + 1);
  const SortedRows sorted = sort_rows_by_id(ids, offsets, counts, rows);

  std::string bytes;
  append_sized(bytes, pack_ints(rows_before));
  append_sized(bytes, pack_ints(std::span(sorted.rows).first(sorted.rare_count)));
  std::span<const std::uint32_t> middling = std::span(sorted.rows).subspan(sorted.rare_count);
  for (std::size_t id = 0; id < id_count; ++id) {
    const Frequency frequency = frequency_of(counts[id], rows);
    if (frequency == Frequency::kRare) continue;
    append_varint(bytes, id);
    if (frequency == Frequency::kCommon) {
      append_sized(bytes, "");
    } else {
      append_sized(bytes, encode_bitmap(middling.first(counts[id])));
      middling = middling.subspan(counts[id]);
    }
  }
  return bytes;
}

RowLists::RowLists(std::string_view bytes, std::size_t id_count, std::size_t rows) : rows_(rows) {
  ByteReader reader(bytes);
  rows_before_ = PackedInts(reader.sized());
  rare_rows_ = PackedInts(reader.sized());
  check_stored(rows_before_.size() == id_count + 1, "an index does not match its dictionary");

  std::uint64_t rows_through = 0;
  while (!reader.rest().empty()) {
    const std::uint64_t stored_id = reader.varint();
    check_stored(stored_id < id_count && (frequent_.empty() || stored_id > frequent_.back().id),
                 "an index lists its ids out of order");
    const auto id = static_cast<std::uint32_t>(stored_id);
    rows_through += count_rows(id, id + 1);
    frequent_.push_back({.id = id, .rows_through = rows_through, .bitmap = reader.sized()});
  }
}

std::uint64_t RowLists::count_rows(std::uint32_t first_id, std::uint32_t end_id) const {
  return static_cast<std::uint64_t>(rows_before_.at(end_id)) -
         static_cast<std::uint64_t>(rows_before_.at(first_id));
}

const RowLists::Frequent* RowLists::frequent_up_to(std::uint32_t id) const {
  const auto after = std::ranges::upper_bound(frequent_, id, {}, &Frequent::id);
  return after == frequent_.begin() ? nullptr : &*std::prev(after);
}

bool RowLists::is_stored(std::uint32_t id) const {
  const Frequent* frequent = frequent_up_to(id);
  return frequent == nullptr || frequent->id != id || !frequent->bitmap.empty();
}

void RowLists::add_rows(std::uint32_t id, std::span<std::uint64_t> bits) const {
  const Frequent* frequent = frequent_up_to(id);
  if (frequent != nullptr && frequent->id == id) {
    add_bitmap(frequent->bitmap, bits);
    return;
  }
  const std::uint64_t not_packed = frequent == nullptr ? 0 : frequent->rows_through;
  const auto first = static_cast<std::uint64_t>(rows_before_.at(id));
  const auto end = static_cast<std::uint64_t>(rows_before_.at(id + 1));
  add_packed(first - not_packed, end - first, bits);
}

void RowLists::add_packed(std::uint64_t first, std::uint64_t count,
                          std::span<std::uint64_t> bits) const {
  check_stored(first <= rare_rows_.size() && count <= rare_rows_.size() - first,
               "an index's counts do not match its rows");
  std::array<std::uint32_t, kRowsAtOnce> buffer;
  for (std::size_t done = 0; done < count; done += kRowsAtOnce) {
    const auto rows = std::span(buffer).first(std::min(kRowsAtOnce, count - done));
    rare_rows_.read(Rows::range(first + done, rows.size()), rows);
    set_bits(rows, rows_, bits);
  }
}

void RowLists::add_bitmap(std::string_view stored, std::span<std::uint64_t> bits) const {
  const Bitmap bitmap(roaring_bitmap_portable_deserialize_safe(stored.data(), stored.size()),
                      roaring_bitmap_free);
  check_stored(bitmap && roaring_bitmap_internal_validate(bitmap.get(), nullptr),
               "a bitmap is malformed");
  roaring_uint32_iterator_t iterator;
  roaring_iterator_init(bitmap.get(), &iterator);
  std::array<std::uint32_t, kRowsAtOnce> buffer;
  while (const std::size_t count =
             roaring_uint32_iterator_read(&iterator, buffer.data(), buffer.size())) {
    set_bits(std::span(buffer).first(count), rows_, bits);
  }
}

}  // namespace ogham
