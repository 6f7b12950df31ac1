#include "exec/group/group_table.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "vector/kernels.h"
#include "vector/vectorised.h"

namespace ogham {
namespace {

constexpr std::uint64_t kCodesMax = std::uint64_t{1} << 62;

// An update of a group must wait for the one before it, so one common key sets the pace of all
// rows. Neighbouring rows therefore go to different copies of their group, where those are cheap.
constexpr std::uint32_t kCopies = 4;
constexpr std::uint64_t kCopiedCodesMax = 512;
constexpr std::uint64_t kRowsPerCopiedCodeMin = 128;

/// Clearing and reading an unused slot costs about a quarter of hashing a row.
std::uint64_t dense_slots_max(std::uint64_t expected_rows) {
  return std::clamp<std::uint64_t>(expected_rows * 4, 1024, std::uint64_t{1} << 22);
}

OGHAM_VECTORISED void deal_to_copies(std::uint32_t copies, std::span<std::uint32_t> codes) {
  const auto rows = static_cast<std::uint32_t>(codes.size());
  for (std::uint32_t row = 0; row < rows; ++row) codes[row] = row & (copies - 1);
}

Vector ids_as_longs(const Vector& key) {
  Vector longs = Vector::flat(kLongType, key.size());
  std::ranges::copy(key.ids(), longs.mutable_values<std::int64_t>().begin());
  return longs;
}

Vector longs_as_ids(const Vector& longs, std::shared_ptr<const Dictionary> dictionary) {
  Vector key = Vector::encoded(std::move(dictionary), longs.size());
  std::ranges::transform(longs.values<std::int64_t>(), key.mutable_ids().begin(),
                         [](std::int64_t id) { return static_cast<std::uint32_t>(id); });
  return key;
}

}  // namespace

GroupTable::GroupTable(std::vector<KeyDomain> domains, Options options)
    : domains_(std::move(domains)), expected_rows_(options.expected_rows) {
  std::uint64_t codes = 1;
  for (std::size_t key = 0; key < domains_.size(); ++key) {
    const std::optional<std::uint64_t> radix = domains_[key].size();
    if (radix && *radix <= kCodesMax / codes) {
      digits_.push_back({.key = key, .radix = *radix, .weight = codes});
      codes *= *radix;
    } else {
      other_keys_.push_back(key);
    }
  }
  if (other_keys_.empty() && codes <= dense_slots_max(options.expected_rows)) {
    const bool is_uniform = std::ranges::all_of(domains_, &KeyDomain::ascends);
    if (options.may_repeat && !is_uniform && codes <= kCopiedCodesMax &&
        options.expected_rows >= codes * kRowsPerCopiedCodeMin) {
      copies_ = kCopies;
      for (Digit& digit : digits_) digit.weight *= kCopies;
    }
    seen_.assign(codes * copies_, domains_.empty() ? 1 : 0);
    if (options.caller_counts) first_unseen_ = seen_.size();
    return;
  }
  // Hashed codes may have gaps, and these give their digits back without dividing.
  if (std::bit_width(codes) + digits_.size() <= std::bit_width(kCodesMax)) {
    for (std::size_t i = 1; i < digits_.size(); ++i) {
      digits_[i].weight = digits_[i - 1].weight * std::bit_ceil(digits_[i - 1].radix);
    }
  }
  std::vector<Type> types;
  types.reserve(other_keys_.size() + 1);
  for (const std::size_t key : other_keys_) {
    types.push_back(domains_[key].dictionary ? kLongType : domains_[key].type);
  }
  if (!digits_.empty()) types.push_back(kLongType);
  hashed_.emplace(std::move(types));
}

GroupIds GroupTable::assign(std::span<const Vector> keys, std::size_t rows) {
  for (std::size_t key = 0; key < domains_.size(); ++key) {
    ensure(!domains_[key].dictionary || keys[key].dictionary() == domains_[key].dictionary,
           "a key is outside its domain");
  }
  return hashed_ ? assign_hashed(keys, rows) : assign_dense(keys, rows);
}

GroupIds GroupTable::assign_dense(std::span<const Vector> keys, std::size_t rows) {
  if (const std::optional<std::uint32_t> code = uniform_code(keys)) {
    seen_[*code] = 1;
    return GroupIds::all(*code, rows);
  }
  std::span<const std::uint32_t> codes;
  if (copies_ == 1 && domains_.size() == 1 && domains_[0].dictionary &&
      domains_[0].bounds->min == 0) {
    codes = keys[0].ids();
  } else {
    assigned_.resize(rows);
    const std::span<std::uint32_t> sums = assigned_;
    deal_to_copies(copies_, sums);
    for (const Digit& digit : digits_) {
      add_digit(digit, keys[digit.key], static_cast<std::uint32_t>(digit.weight), sums);
    }
    codes = sums;
  }

  // Once every code has occurred, which with few codes is soon, rows cost nothing here.
  const std::span<std::uint8_t> seen = seen_;
  while (first_unseen_ < seen.size() && seen[first_unseen_] != 0) ++first_unseen_;
  if (first_unseen_ < seen.size()) {
    for (const std::uint32_t code : codes) seen[code] = 1;
  }
  return GroupIds::each(codes);
}

/// The code that every row has, if that shows without looking at them all.
std::optional<std::uint32_t> GroupTable::uniform_code(std::span<const Vector> keys) const {
  std::uint64_t code = 0;
  for (const Digit& digit : digits_) {
    const KeyDomain& domain = domains_[digit.key];
    if (!domain.ascends) return std::nullopt;
    const std::span<const std::uint32_t> ids = keys[digit.key].ids();
    if (ids.empty() || ids.front() != ids.back()) return std::nullopt;
    code += (ids.front() - static_cast<std::uint64_t>(domain.bounds->min)) * digit.weight;
  }
  return static_cast<std::uint32_t>(code);
}

GroupIds GroupTable::assign_hashed(std::span<const Vector> keys, std::size_t rows) {
  std::vector<Vector> columns;
  columns.reserve(other_keys_.size() + 1);
  for (const std::size_t key : other_keys_) {
    columns.push_back(domains_[key].dictionary ? ids_as_longs(keys[key]) : keys[key]);
  }
  if (!digits_.empty()) {
    const std::span<std::int64_t> codes =
        columns.emplace_back(Vector::flat(kLongType, rows)).mutable_values<std::int64_t>();
    std::ranges::fill(codes, 0);
    for (const Digit& digit : digits_) {
      assigned_.assign(rows, 0);
      add_digit(digit, keys[digit.key], 1, assigned_);
      const auto weight = static_cast<std::int64_t>(digit.weight);
      for (std::size_t row = 0; row < rows; ++row) codes[row] += assigned_[row] * weight;
    }
  }
  assigned_.resize(rows);
  grow_ahead();
  hashed_->insert(columns, assigned_);
  return GroupIds::each(assigned_);
}

/// Growing moves every key, so a small table that expects many more takes long strides.
void GroupTable::grow_ahead() {
  constexpr std::uint64_t kStride = 8;
  constexpr std::uint64_t kGroupsMax = 80'000;
  const std::uint64_t groups = hashed_->size();
  if (groups <= room_) return;
  room_ = std::min({groups * kStride, expected_rows_, kGroupsMax});
  if (room_ > groups) hashed_->make_room_for(room_ - groups);
}

void GroupTable::add_digit(const Digit& digit, const Vector& key, std::uint32_t weight,
                           std::span<std::uint32_t> codes) const {
  // A digit fits 32 bits, so the low halves of a value and of the minimum are enough.
  const KeyDomain& domain = domains_[digit.key];
  const auto min = static_cast<std::uint32_t>(domain.bounds->min);
  if (domain.dictionary) {
    add_scaled(key.ids(), min, weight, codes);
    return;
  }
  const Vector flat = key.flatten();
  const std::span<const std::int64_t> values = flat.values<std::int64_t>();
  add_scaled(values, min, weight, codes);
  const auto null_digit = static_cast<std::uint32_t>(digit.radix - 1);
  for (const std::uint32_t row : list_flags(flat.nulls(), 1)) {
    const std::uint32_t digit_added = static_cast<std::uint32_t>(values[row]) - min;
    codes[row] += (null_digit - digit_added) * weight;
  }
}

std::vector<std::uint32_t> GroupTable::groups() const {
  if (!hashed_) return list_flags(seen_, 1);
  std::vector<std::uint32_t> all(hashed_->size());
  std::ranges::iota(all, 0U);
  return all;
}

std::vector<Vector> GroupTable::keys(Rows groups) const {
  std::vector<Vector> stored;
  if (hashed_) {
    stored = hashed_->keys(groups);
  } else {
    const std::span<std::int64_t> codes =
        stored.emplace_back(Vector::flat(kLongType, groups.size())).mutable_values<std::int64_t>();
    for (std::size_t i = 0; i < codes.size(); ++i) codes[i] = groups[i];
  }

  std::vector<Vector> keys(domains_.size());
  for (std::size_t i = 0; i < other_keys_.size(); ++i) {
    const KeyDomain& domain = domains_[other_keys_[i]];
    keys[other_keys_[i]] =
        domain.dictionary ? longs_as_ids(stored[i], domain.dictionary) : stored[i];
  }
  for (const Digit& digit : digits_) {
    keys[digit.key] = key_from_codes(digit, stored.back().values<std::int64_t>());
  }
  return keys;
}

Vector GroupTable::key_from_codes(const Digit& digit, std::span<const std::int64_t> codes) const {
  const KeyDomain& domain = domains_[digit.key];
  const bool is_last = &digit == &digits_.back();
  const std::uint64_t next_weight = is_last ? std::uint64_t{1} << 63 : std::next(&digit)->weight;
  const bool is_bit_field = std::has_single_bit(digit.weight) && std::has_single_bit(next_weight);
  const auto digit_at = [=, shift = std::countr_zero(digit.weight)](std::size_t i) {
    const auto code = static_cast<std::uint64_t>(codes[i]);
    if (is_bit_field) return (code & (next_weight - 1)) >> shift;
    return (is_last ? code : code % next_weight) / digit.weight;
  };
  const auto min = static_cast<std::uint64_t>(domain.bounds->min);

  if (domain.dictionary) {
    Vector key = Vector::encoded(domain.dictionary, codes.size());
    const std::span<std::uint32_t> ids = key.mutable_ids();
    for (std::size_t i = 0; i < ids.size(); ++i)
      ids[i] = static_cast<std::uint32_t>(min + digit_at(i));
    return key;
  }
  Vector key = Vector::flat(domain.type, codes.size());
  const std::span<std::int64_t> values = key.mutable_values<std::int64_t>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint64_t offset = digit_at(i);
    values[i] = static_cast<std::int64_t>(min + offset);
    if (offset == digit.radix - 1) key.mutable_nulls()[i] = 1;
  }
  return key;
}

std::size_t GroupTable::memory_bytes() const {
  return seen_.capacity() + (hashed_ ? hashed_->memory_bytes() : 0);
}

}  // namespace ogham
