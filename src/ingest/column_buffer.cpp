#include "ingest/column_buffer.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "expr/evaluator.h"
#include "vector/dictionary.h"
#include "vector/order.h"
#include "vector/string_interner.h"

namespace ogham {
namespace {

using Ids = std::vector<std::uint32_t>;
using RowList = std::span<const std::uint32_t>;

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

std::uint64_t sort_key(std::int64_t value) {
  return static_cast<std::uint64_t>(value) ^ kSignBit;
}

std::uint64_t sort_key(double value) {
  return ordered_bits(value);
}

template <typename T>
void gather(const std::vector<T>& values, RowList rows, std::span<T> out) {
  for (std::size_t i = 0; i < rows.size(); ++i) out[i] = values[rows[i]];
}

template <typename T>
std::size_t bytes_of(const std::vector<T>& values) {
  return values.capacity() * sizeof(T);
}

Vector widened(const Vector& values, Type type) {
  if (values.type() == type) return values;
  const Evaluator cast(make_cast(make_column(0, values.type()), type));
  return cast.evaluate({.columns = {values}, .rows = values.size()});
}

/// Replaces ids below `id_count` by their ranks among those in use, which it returns in order.
Ids renumber(std::span<std::uint32_t> ids, std::size_t id_count) {
  Ids used;
  if (id_count / 8 > ids.size()) {
    std::vector<KeyedItem> items(ids.size());
    for (std::uint32_t i = 0; i < ids.size(); ++i) items[i] = {.number = i, .key = ids[i]};
    sort_items(items);
    for (const KeyedItem& item : items) {
      if (used.empty() || used.back() != item.key)
        used.push_back(static_cast<std::uint32_t>(item.key));
      ids[item.number] = static_cast<std::uint32_t>(used.size() - 1);
    }
    return used;
  }

  Ids ranks(id_count);
  for (const std::uint32_t id : ids) ranks[id] = 1;
  for (std::uint32_t id = 0; id < id_count; ++id) {
    if (std::exchange(ranks[id], static_cast<std::uint32_t>(used.size())) != 0) used.push_back(id);
  }
  if (used.size() == id_count) return used;
  for (std::uint32_t& id : ids) id = ranks[id];
  return used;
}

template <typename T>
class NumberBuffer final : public ColumnBuffer {
 public:
  NumberBuffer(Field field, std::size_t rows_expected) : field_(std::move(field)) {
    values_.reserve(rows_expected);
  }

  Type type() const override { return field_.type; }

  void append(const Vector& values) override {
    // A float's total is a double, and is rounded here.
    const bool fits = values.type().storage() == field_.type.storage();
    const Vector flat = (fits ? values : widened(values, field_.type)).flatten();
    const std::size_t first = values_.size();
    values_.append_range(flat.values<T>());
    if (field_.type == kFloatType) {
      for (T& value : std::span(values_).subspan(first))
        value = static_cast<T>(static_cast<float>(value));
    }
    if (flat.nulls().empty()) return;
    nulls_.resize(first);
    nulls_.append_range(flat.nulls());
  }

  std::size_t memory_bytes() const override { return bytes_of(values_) + bytes_of(nulls_); }

  void seal() override {
    if (!nulls_.empty()) nulls_.resize(values_.size());
  }

  void set_keys(std::span<KeyedItem> items) const override {
    for (KeyedItem& item : items) {
      const bool is_null = !nulls_.empty() && nulls_[item.number] != 0;
      item.key = is_null ? 0 : sort_key(values_[item.number]);
      item.tie_break = is_null ? 0 : 1;
    }
  }

  Vector take(RowList rows) const override {
    Vector vector = Vector::flat(field_.type, rows.size());
    gather(values_, rows, vector.mutable_values<T>());
    if (!nulls_.empty()) gather(nulls_, rows, vector.mutable_nulls());
    return vector;
  }

  EncodedColumn encode(RowList rows, Shortcuts /*shortcuts*/) const override {
    return encode_column(field_.name, take(rows));
  }

 private:
  Field field_;
  std::vector<T> values_;
  std::vector<std::uint8_t> nulls_;  // Until sealed, it may stop short after the last NULL.
};

/// For any type that is stored as bytes. Id 0 is NULL. The others follow the order in which strings
/// were first seen, and once sealed the order of the strings.
class StringBuffer final : public ColumnBuffer {
 public:
  StringBuffer(Field field, std::size_t rows_expected) : field_(std::move(field)) {
    ids_.reserve(rows_expected);
  }

  Type type() const override { return field_.type; }

  void append(const Vector& given) override {
    const Vector values = widened(given, field_.type);
    const bool is_list = values.is_multi_value();
    if (is_list && offsets_.empty()) {
      offsets_.resize(ids_.size() + 1);
      std::ranges::iota(offsets_, 0);
    }
    const auto first = static_cast<std::uint32_t>(ids_.size());
    append_ids(is_list ? values.elements() : values);
    if (offsets_.empty()) return;
    for (std::uint32_t row = 1; row <= values.size(); ++row) {
      offsets_.push_back(first + (is_list ? values.offsets()[row] : row));
    }
  }

  std::size_t memory_bytes() const override {
    return bytes_of(ids_) + bytes_of(offsets_) + interner_.memory_bytes();
  }

  void seal() override {
    SortedStrings sorted = sort_strings(interner_.strings());
    heap_ = interner_.heap();
    interner_ = StringInterner();
    strings_ = std::move(sorted.strings);
    for (std::uint32_t& rank : sorted.ranks) ++rank;
    sorted.ranks.insert(sorted.ranks.begin(), 0);
    for (std::uint32_t& id : ids_) id = sorted.ranks[id];
    if (!offsets_.empty()) rank_lists();
  }

  void set_keys(std::span<KeyedItem> items) const override {
    const Ids& ranks = offsets_.empty() ? ids_ : list_ranks_;
    for (KeyedItem& item : items) item = {.number = item.number, .key = ranks[item.number]};
  }

  Vector take(RowList rows) const override {
    const auto [ids, offsets] = select(rows);
    Vector vector = Vector::flat(field_.type, ids.size());
    vector.retain(heap_);
    const std::span<std::string_view> texts = vector.mutable_values<std::string_view>();
    for (std::size_t i = 0; i < ids.size(); ++i) {
      texts[i] = ids[i] == 0 ? std::string_view() : strings_[ids[i] - 1];
      if (ids[i] == 0) vector.mutable_nulls()[i] = 1;
    }
    return offsets.empty() ? vector : Vector::list(kStringType, offsets, vector);
  }

  EncodedColumn encode(RowList rows, Shortcuts shortcuts) const override {
    auto [ids, offsets] = select(rows);
    const Ids used = renumber(ids, strings_.size() + 1);
    std::vector<std::string_view> strings;
    strings.reserve(used.size());
    for (const std::uint32_t id : used) {
      if (id != 0) strings.push_back(strings_[id - 1]);
    }
    const bool has_null = strings.size() < used.size();
    return encode_strings(field_.name,
                          {.strings = strings,
                           .has_null = has_null,
                           .ids = ids,
                           .offsets = offsets,
                           .type = field_.type},
                          shortcuts);
  }

 private:
  void append_ids(const Vector& values) {
    ids_.resize(ids_.size() + values.size());
    const std::span<std::uint32_t> ids = std::span(ids_).last(values.size());
    if (values.shape() != Vector::Shape::kDictionary) {
      intern(values.flatten(), ids);
      return;
    }
    // Each entry in use is decoded once, and in the order that is fastest.
    std::ranges::copy(values.ids(), ids.begin());
    Ids entries = renumber(ids, values.dictionary()->size());
    intern(values.dictionary()->decode(Rows::list(entries)), entries);
    for (std::uint32_t& id : ids) id = entries[id];
  }

  void intern(const Vector& flat, std::span<std::uint32_t> ids) {
    const std::span<const std::string_view> texts = flat.values<std::string_view>();
    const std::span<const std::uint8_t> nulls = flat.nulls();
    if (nulls.empty()) {
      interner_.intern(texts, ids);
      for (std::uint32_t& id : ids) ++id;
      return;
    }
    std::vector<std::string_view> present(texts.size());
    std::size_t count = 0;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      present[count] = texts[i];
      count += 1 - nulls[i];
    }
    Ids present_ids(count + 1);
    interner_.intern(std::span(present).first(count), std::span(present_ids).first(count));
    for (std::size_t i = 0, next = 0; i < texts.size(); next += 1 - nulls[i++]) {
      ids[i] = (present_ids[next] + 1) * (1 - nulls[i]);
    }
  }

  std::span<const std::uint32_t> list_of(std::uint32_t row) const {
    return std::span(ids_).subspan(offsets_[row], offsets_[row + 1] - offsets_[row]);
  }

  /// Numbers the distinct lists in order, so that a row sorts by one key like any other.
  void rank_lists() {
    const auto comes_before = [this](std::uint32_t a, std::uint32_t b) {
      return std::ranges::lexicographical_compare(list_of(a), list_of(b));
    };
    Ids rows(offsets_.size() - 1);
    std::ranges::iota(rows, 0);
    std::ranges::sort(rows, comes_before);
    list_ranks_.resize(rows.size());
    for (std::size_t i = 1; i < rows.size(); ++i) {
      list_ranks_[rows[i]] =
          list_ranks_[rows[i - 1]] + (comes_before(rows[i - 1], rows[i]) ? 1 : 0);
    }
  }

  /// The ids of some rows, and their offsets if this column is multi-value.
  std::pair<Ids, Ids> select(RowList rows) const {
    Ids ids;
    if (offsets_.empty()) {
      ids.resize(rows.size());
      gather(ids_, rows, std::span(ids));
      return {std::move(ids), Ids()};
    }
    Ids offsets = {0};
    for (const std::uint32_t row : rows) {
      ids.append_range(list_of(row));
      offsets.push_back(static_cast<std::uint32_t>(ids.size()));
    }
    return {std::move(ids), std::move(offsets)};
  }

  Field field_;
  Ids ids_;
  Ids offsets_;  // Empty while every row has one value.
  StringInterner interner_;

  // Once sealed.
  std::vector<std::string_view> strings_;
  std::shared_ptr<const StringHeap> heap_;
  Ids list_ranks_;
};

}  // namespace

std::unique_ptr<ColumnBuffer> make_column_buffer(const Field& field, std::size_t rows_expected) {
  if (field.type.storage() == Storage::kString)
    return std::make_unique<StringBuffer>(field, rows_expected);
  if (field.type.storage() == Storage::kDouble)
    return std::make_unique<NumberBuffer<double>>(field, rows_expected);
  return std::make_unique<NumberBuffer<std::int64_t>>(field, rows_expected);
}

}  // namespace ogham
