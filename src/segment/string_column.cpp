#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "base/error.h"
#include "segment/bytes.h"
#include "segment/front_coding.h"
#include "segment/row_lists.h"
#include "segment/stored_columns.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

constexpr std::size_t kBlockRows = PackedInts::kBlockRows;

/// Calls `visit(first, values)` for one block of values after another.
template <typename Visit>
void for_each_block(const PackedInts& packed, const Visit& visit) {
  std::array<std::uint32_t, kBlockRows> buffer;
  for (std::size_t first = 0; first < packed.size(); first += kBlockRows) {
    const auto values = std::span(buffer).first(std::min(kBlockRows, packed.size() - first));
    packed.read(Rows::range(first, values.size()), values);
    visit(first, std::span<const std::uint32_t>(values));
  }
}

/// Ids index arrays all over the engine, so every one is checked here, once.
PackedInts open_ids(std::string_view bytes, std::size_t id_count, std::size_t expected_size) {
  const PackedInts ids(bytes);
  check_stored(ids.size() == expected_size, "a column has the wrong number of ids");
  if (expected_size == 0) return ids;
  std::uint32_t highest = 0;
  for_each_block(ids, [&](std::size_t, std::span<const std::uint32_t> block) {
    std::uint32_t block_highest = 0;
    for (const std::uint32_t id : block) block_highest = std::max(block_highest, id);
    highest = std::max(highest, block_highest);
  });
  check_stored(highest < id_count && ids.bounds().min >= 0 && ids.bounds().max == highest,
               "an id is not in the dictionary");
  return ids;
}

PackedInts open_offsets(std::string_view bytes, std::size_t rows) {
  const PackedInts offsets(bytes);
  check_stored(offsets.size() == rows + 1 && offsets.at(0) == 0,
               "a column has the wrong number of offsets");
  std::int64_t previous = -1;
  for_each_block(offsets, [&](std::size_t, std::span<const std::uint32_t> block) {
    for (const std::uint32_t offset : block) {
      check_stored(offset > previous, "a multi-value row has no values");
      previous = offset;
    }
  });
  check_stored(offsets.at(rows) == previous, "an offset is too large");
  return offsets;
}

class StoredDictionary final : public StringDictionary {
 public:
  StoredDictionary(const std::shared_ptr<const SegmentBytes>& segment, const ColumnLayout& layout)
      : type_(layout.field.type),
        size_(layout.parameter(0, std::numeric_limits<std::uint32_t>::max() - 1)),
        first_string_id_(
            static_cast<std::uint32_t>(layout.parameter(1, std::min<std::size_t>(size_, 1)))),
        strings_({segment, layout, PartKind::kDictionary}, [this](std::string_view bytes) {
          return FrontCoded(bytes, size_ - first_string_id_);
        }) {}

  Type type() const override { return type_; }
  std::size_t size() const override { return size_; }
  bool has_null() const override { return first_string_id_ == 1; }

  std::uint32_t lower_bound(std::string_view text) const override {
    return first_string_id_ + static_cast<std::uint32_t>(strings_->lower_bound(text));
  }

  Vector decode(Rows ids) const override {
    // A string out of order costs half a bucket, so decoding all of a small dictionary is cheaper.
    const bool most_are_wanted = !ids.is_range() && size_ < ids.size() * 4;
    return most_are_wanted ? decode_each(Rows::range(0, size_)).take(ids) : decode_each(ids);
  }

 private:
  Vector decode_each(Rows ids) const {
    Vector vector = Vector::flat(type_, ids.size());
    const std::span<std::string_view> texts = vector.mutable_values<std::string_view>();
    std::vector<std::uint32_t> numbers(ids.size());
    std::size_t strings = 0;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      numbers[strings] = ids[i] - first_string_id_;
      strings += ids[i] >= first_string_id_ ? 1 : 0;
    }
    auto heap = std::make_shared<StringHeap>();
    strings_->decode(std::span(numbers).first(strings), *heap, texts);
    vector.retain(std::move(heap));

    // The strings now fill the front. Move them back to leave a gap for each NULL.
    if (strings == ids.size()) return vector;
    const std::span<std::uint8_t> nulls = vector.mutable_nulls();
    for (std::size_t end = ids.size(); end > strings; --end) {
      nulls[end - 1] = ids[end - 1] == 0 ? 1 : 0;
      texts[end - 1] = ids[end - 1] == 0 ? std::string_view() : texts[--strings];
    }
    return vector;
  }

  Type type_;
  std::size_t size_;
  std::uint32_t first_string_id_;
  StoredPart<FrontCoded> strings_;
};

class StringColumn final : public Column, public BitmapIndex {
 public:
  StringColumn(const std::shared_ptr<const SegmentBytes>& segment, const ColumnLayout& layout,
               std::size_t rows)
      : dictionary_(std::make_shared<StoredDictionary>(segment, layout)),
        ids_({segment, layout, PartKind::kValues},
             [this, rows](std::string_view bytes) {
               const auto size = offsets_ ? static_cast<std::size_t>((*offsets_)->at(rows)) : rows;
               return open_ids(bytes, dictionary_->size(), size);
             }),
        has_all_paths_(layout.field.type == kJsonType && layout.parameter(2, 1) == 1) {
    if (layout.encoding == Encoding::kMultiValue) {
      offsets_.emplace(PartSource(segment, layout, PartKind::kOffsets),
                       [rows](std::string_view bytes) { return open_offsets(bytes, rows); });
    }
    if (layout.find_part(PartKind::kIndex) != nullptr) {
      row_lists_.emplace(PartSource(segment, layout, PartKind::kIndex),
                         [this, rows](std::string_view bytes) {
                           return RowLists(bytes, dictionary_->size(), rows);
                         });
    }
  }

  Type type() const override { return dictionary_->type(); }
  bool is_multi_value() const override { return offsets_.has_value(); }

  Vector read(Rows rows) const override {
    return offsets_ ? read_lists(**offsets_, rows) : read_ids(rows);
  }

  const PackedInts* packed() const override { return offsets_ ? nullptr : &*ids_; }
  std::span<const std::uint64_t> null_bits() const override { return {}; }
  std::shared_ptr<const StringDictionary> dictionary() const override { return dictionary_; }
  const BitmapIndex* index() const override { return row_lists_ ? this : nullptr; }
  bool has_all_paths() const override { return has_all_paths_; }

  std::uint64_t count_rows(std::uint32_t first_id, std::uint32_t end_id) const override {
    return row_lists().count_rows(first_id, end_id);
  }

  bool is_stored(std::uint32_t id) const override { return row_lists().is_stored(id); }

  void add_rows(std::uint32_t id, std::span<std::uint64_t> bits) const override {
    if (is_stored(id)) {
      row_lists().add_rows(id, bits);
    } else if (offsets_) {
      scan_lists_for(id, **offsets_, bits);
    } else {
      scan_ids_for(id, bits);
    }
  }

 private:
  const RowLists& row_lists() const {
    if (!row_lists_) fail_internal("a column without an index was used as one");
    return **row_lists_;
  }

  Vector read_ids(Rows places) const {
    Vector vector = Vector::encoded(dictionary_, places.size());
    if (!places.empty()) ids_->read(places, vector.mutable_ids());
    return vector;
  }

  Vector read_lists(const PackedInts& stored_offsets, Rows rows) const {
    std::vector<std::uint32_t> offsets(rows.size() + 1);
    if (rows.is_range() && !rows.empty()) {
      stored_offsets.read(Rows::range(rows[0], offsets.size()), offsets);
      const std::uint32_t first = offsets.front();
      for (std::uint32_t& offset : offsets) offset -= first;
      return Vector::list(kStringType, offsets, read_ids(Rows::range(first, offsets.back())));
    }
    // A row may be asked for twice, so the places of its ids need not ascend.
    std::vector<std::uint32_t> ids;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto first = static_cast<std::uint32_t>(stored_offsets.at(rows[i]));
      const auto end = static_cast<std::uint32_t>(stored_offsets.at(rows[i] + 1));
      for (std::uint32_t place = first; place < end; ++place) {
        ids.push_back(static_cast<std::uint32_t>(ids_->at(place)));
      }
      offsets[i + 1] = static_cast<std::uint32_t>(ids.size());
    }
    Vector elements = Vector::encoded(dictionary_, ids.size());
    std::ranges::copy(ids, elements.mutable_ids().begin());
    return Vector::list(kStringType, offsets, std::move(elements));
  }

  void scan_ids_for(std::uint32_t id, std::span<std::uint64_t> bits) const {
    const std::size_t rows = ids_->size();
    std::vector<std::uint64_t> mask(mask_words(rows), ~std::uint64_t{0});
    if (rows % 64 != 0) mask.back() >>= 64 - (rows % 64);
    ids_->keep_range({.min = id, .max = id}, false, 0, mask);
    for (std::size_t word = 0; word < mask.size(); ++word) bits[word] |= mask[word];
  }

  void scan_lists_for(std::uint32_t id, const PackedInts& offsets,
                      std::span<std::uint64_t> bits) const {
    const std::size_t rows = offsets.size() - 1;
    for (std::size_t first = 0; first < rows; first += kBlockRows) {
      const Vector lists = read(Rows::range(first, std::min(kBlockRows, rows - first)));
      const std::span<const std::uint32_t> ids = lists.elements().ids();
      const std::span<const std::uint32_t> starts = lists.offsets();
      for (std::size_t i = 0; i < lists.size(); ++i) {
        const bool found =
            std::ranges::contains(ids.subspan(starts[i], starts[i + 1] - starts[i]), id);
        bits[(first + i) / 64] |= static_cast<std::uint64_t>(found) << (i % 64);
      }
    }
  }

  std::shared_ptr<const StoredDictionary> dictionary_;
  StoredPart<PackedInts> ids_;
  std::optional<StoredPart<PackedInts>> offsets_;
  std::optional<StoredPart<RowLists>> row_lists_;
  bool has_all_paths_;
};

}  // namespace

std::unique_ptr<const Column> open_string_column(const std::shared_ptr<const SegmentBytes>& segment,
                                                 const ColumnLayout& layout, std::size_t rows) {
  return std::make_unique<StringColumn>(segment, layout, rows);
}

}  // namespace ogham
