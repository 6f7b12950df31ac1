#include "expr/aggregates/value_sets.h"

#include <algorithm>
#include <array>
#include <utility>

#include "expr/aggregates/support.h"
#include "vector/dictionary.h"
#include "vector/kernels.h"
#include "vector/key_table.h"

namespace ogham {
namespace {

bool bitsets_fit(const Dictionary& dictionary, std::size_t groups) {
  constexpr std::size_t kBytesMax = std::size_t{32} << 20;
  return groups * mask_words(dictionary.size()) * sizeof(std::uint64_t) <= kBytesMax;
}

/// A bit for each group and id.
class IdBitsets final : public ValueSets {
 public:
  explicit IdBitsets(std::shared_ptr<const Dictionary> dictionary)
      : dictionary_(std::move(dictionary)),
        words_(mask_words(dictionary_->size())),
        has_null_(starts_with_null(*dictionary_)) {}

  bool suits(const Vector& values, std::size_t groups) const override {
    return values.dictionary() == dictionary_ && bitsets_fit(*dictionary_, groups);
  }

  void add(GroupIds groups, const Vector& values) override {
    const std::size_t last = groups.ids.empty() ? groups.only : std::ranges::max(groups.ids);
    bits_.resize(std::max(bits_.size(), (last + 1) * words_));
    const std::span<std::uint64_t> bits = bits_;
    const std::span<const std::uint32_t> ids = values.ids();
    const std::size_t words = words_;
    for (std::size_t row = 0; row < ids.size(); ++row) {
      bits[(groups[row] * words) + (ids[row] / 64)] |= std::uint64_t{1} << (ids[row] % 64);
    }
  }

  std::size_t count(std::uint32_t group) override { return count_bits(bits_of(group)); }

  Vector members(Rows groups) override {
    std::size_t total = 0;
    for (std::size_t i = 0; i < groups.size(); ++i) total += count(groups[i]);
    Vector result = Vector::encoded(dictionary_, total);
    auto next = result.mutable_ids().begin();
    std::vector<std::uint32_t> ids;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      list_bits(bits_of(groups[i]), 0, ids);
      next = std::ranges::copy(ids, next).out;
    }
    return result;
  }

  std::size_t memory_bytes() const override { return bits_.capacity() * sizeof(std::uint64_t); }

 private:
  std::span<const std::uint64_t> bits_of(std::uint32_t group) {
    if (group * words_ >= bits_.size()) return {};
    if (has_null_) bits_[group * words_] &= ~std::uint64_t{1};
    return std::span(bits_).subspan(group * words_, words_);
  }

  std::shared_ptr<const Dictionary> dictionary_;
  std::size_t words_;
  bool has_null_;
  std::vector<std::uint64_t> bits_;
};

/// A hash table of (group, value) pairs.
class HashedValues final : public ValueSets {
 public:
  explicit HashedValues(Type type) : pairs_({kLongType, type}) {}

  bool suits(const Vector& /*values*/, std::size_t /*groups*/) const override { return true; }

  void add(GroupIds groups, const Vector& values) override {
    const PresentValues present(groups, values);
    const std::size_t rows = present.groups().rows;
    Vector owners = Vector::flat(kLongType, rows);
    const std::span<std::int64_t> owner = owners.mutable_values<std::int64_t>();
    for (std::size_t row = 0; row < rows; ++row) owner[row] = present.groups()[row];

    std::size_t known = pairs_.size();
    std::vector<std::uint32_t> numbers(rows);
    pairs_.insert(std::array{owners, present.vector()}, numbers);
    for (std::size_t row = 0; row < rows; ++row) {
      if (numbers[row] != known) continue;
      const std::uint32_t group = present.groups()[row];
      if (group >= chains_.size()) chains_.resize(group + 1);
      earlier_.push_back(std::exchange(chains_[group].last, numbers[row]));
      ++chains_[group].count;
      ++known;
    }
  }

  std::size_t count(std::uint32_t group) override {
    return group < chains_.size() ? chains_[group].count : 0;
  }

  Vector members(Rows groups) override {
    std::vector<std::uint32_t> numbers;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (count(groups[i]) == 0) continue;
      for (std::uint32_t pair = chains_[groups[i]].last; pair != kEnd; pair = earlier_[pair]) {
        numbers.push_back(pair);
      }
    }
    return pairs_.keys(Rows::list(numbers))[1];
  }

  std::size_t memory_bytes() const override {
    return pairs_.memory_bytes() + (earlier_.capacity() * sizeof(std::uint32_t)) +
           (chains_.capacity() * sizeof(Chain));
  }

 private:
  static constexpr std::uint32_t kEnd = KeyTable::kAbsent;

  struct Chain {
    std::uint32_t last = kEnd;
    std::uint32_t count = 0;
  };

  KeyTable pairs_;
  std::vector<Chain> chains_;           // By group.
  std::vector<std::uint32_t> earlier_;  // By pair: the one before it in its group.
};

/// Hashed ids, for more groups than bitsets suit.
class HashedIds final : public ValueSets {
 public:
  explicit HashedIds(std::shared_ptr<const Dictionary> dictionary)
      : dictionary_(std::move(dictionary)), has_null_(starts_with_null(*dictionary_)) {}

  bool suits(const Vector& values, std::size_t /*groups*/) const override {
    return values.dictionary() == dictionary_;
  }

  void add(GroupIds groups, const Vector& values) override {
    Vector ids = Vector::flat(kLongType, values.size());
    std::ranges::copy(values.ids(), ids.mutable_values<std::int64_t>().begin());
    if (has_null_) {
      std::ranges::transform(values.ids(), ids.mutable_nulls().begin(),
                             [](std::uint32_t id) { return id == 0; });
    }
    ids_.add(groups, ids);
  }

  std::size_t count(std::uint32_t group) override { return ids_.count(group); }

  Vector members(Rows groups) override {
    const Vector ids = ids_.members(groups);
    Vector result = Vector::encoded(dictionary_, ids.size());
    std::ranges::transform(ids.values<std::int64_t>(), result.mutable_ids().begin(),
                           [](std::int64_t id) { return static_cast<std::uint32_t>(id); });
    return result;
  }

  std::size_t memory_bytes() const override { return ids_.memory_bytes(); }

 private:
  std::shared_ptr<const Dictionary> dictionary_;
  bool has_null_;
  HashedValues ids_{kLongType};
};

}  // namespace

std::unique_ptr<ValueSets> make_value_sets(const Vector& values, std::size_t groups) {
  const std::shared_ptr<const Dictionary>& dictionary = values.dictionary();
  if (!dictionary || !dictionary->has_distinct_entries()) {
    return make_general_value_sets(values.type());
  }
  if (bitsets_fit(*dictionary, groups)) return std::make_unique<IdBitsets>(dictionary);
  return std::make_unique<HashedIds>(dictionary);
}

std::unique_ptr<ValueSets> make_general_value_sets(Type type) {
  return std::make_unique<HashedValues>(type);
}

}  // namespace ogham
