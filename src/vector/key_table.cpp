#include "vector/key_table.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "vector/dictionary.h"
#include "vector/kernels.h"
#include "vector/order.h"

namespace ogham {
namespace {

// Stands under every NULL. Real values seldom have it, so the NULL flags are seldom consulted.
constexpr std::uint64_t kNullWord = 0x8000'5A5A'A5A5'0001;

constexpr std::size_t kPrefetchRows = 16;

std::uint64_t word_of(std::int64_t value) {
  return static_cast<std::uint64_t>(value);
}

std::uint64_t word_of(double value) {
  return std::bit_cast<std::uint64_t>(canonical(value));
}

std::uint64_t word_of(std::string_view value) {
  return hash_bytes(value);
}

bool flag_at(const std::vector<std::uint8_t>& flags, std::size_t place) {
  return !flags.empty() && flags[place] != 0;
}

/// The usual case, in a tighter loop: few columns, and never a NULL.
template <std::size_t kWidth>
void insert_words(std::span<const std::uint64_t> words, std::span<std::uint64_t> stored,
                  HashIndex& index, std::span<std::uint32_t> numbers) {
  const auto hash_of = [words](std::size_t row) {
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < kWidth; ++i) hash = hash_word(hash ^ words[(row * kWidth) + i]);
    return hash;
  };
  constexpr std::size_t kCachedKeysMax = 4096;
  const bool prefetches = index.size() > kCachedKeysMax;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (prefetches) index.prefetch(hash_of(std::min(row + kPrefetchRows, numbers.size() - 1)));
    const std::uint64_t* tuple = &words[row * kWidth];
    const std::size_t next = index.size();
    const std::uint32_t number = index.find_or_add(hash_of(row), [&](std::uint32_t known) {
      return std::memcmp(tuple, &stored[known * kWidth], kWidth * sizeof *tuple) == 0;
    });
    if (number == next) std::copy_n(tuple, kWidth, &stored[next * kWidth]);
    numbers[row] = number;
  }
}

/// A flat LONG for each string, NULL where that is. Each entry of a small dictionary is looked up
/// once, and only if a row has it.
template <typename NumberStrings>
Vector numbers_of(const Vector& strings, const NumberStrings& number_strings) {
  if (strings.dictionary() && strings.dictionary()->size() * 2 <= strings.size()) {
    std::vector<std::uint8_t> is_used(strings.dictionary()->size());
    for (const std::uint32_t id : strings.ids()) is_used[id] = 1;
    const std::vector<std::uint32_t> used = list_flags(is_used, 1);
    std::vector<std::uint32_t> places(is_used.size());
    for (std::uint32_t place = 0; place < used.size(); ++place) places[used[place]] = place;
    return numbers_of(strings.dictionary()->decode(Rows::list(used)), number_strings)
        .take(Rows::list(places))
        .take(Rows::list(strings.ids()));
  }
  const Vector flat = strings.flatten();
  std::vector<std::uint32_t> ids(flat.size());
  number_strings(flat.values<std::string_view>(), ids);
  Vector numbers = Vector::flat(kLongType, flat.size());
  std::ranges::copy(ids, numbers.mutable_values<std::int64_t>().begin());
  if (!flat.nulls().empty()) std::ranges::copy(flat.nulls(), numbers.mutable_nulls().begin());
  return numbers;
}

}  // namespace

KeyTable::KeyTable(std::vector<Type> types) : types_(std::move(types)) {}

std::size_t KeyTable::memory_bytes() const {
  return index_.memory_bytes() + (stored_.words.capacity() * sizeof(std::uint64_t)) +
         stored_.nulls.capacity() + strings_.memory_bytes();
}

template <typename NumberStrings>
KeyTable::Tuples KeyTable::encode(std::span<const Vector> keys, std::size_t rows,
                                  const NumberStrings& number_strings) const {
  const std::size_t width = types_.size();
  Tuples tuples = {.words = std::vector<std::uint64_t>(rows * width)};
  for (std::size_t column = 0; column < width; ++column) {
    ensure(keys[column].shape() != Vector::Shape::kList, "a key is a list");
    const Storage storage = types_[column].storage();
    const Vector key = storage == Storage::kString ? numbers_of(keys[column], number_strings)
                                                   : keys[column].flatten();
    const auto copy = [words = tuples.words.data(), column, rows, width](auto values) {
      for (std::size_t row = 0; row < rows; ++row) {
        words[(row * width) + column] = word_of(values[row]);
      }
    };
    if (storage == Storage::kDouble) {
      copy(key.values<double>());
    } else {
      copy(key.values<std::int64_t>());
    }
    for (std::size_t row = 0; row < key.nulls().size(); ++row) {
      if (key.nulls()[row] == 0) continue;
      tuples.nulls.resize(rows * width);
      tuples.nulls[(row * width) + column] = 1;
      tuples.words[(row * width) + column] = kNullWord;
    }
  }
  return tuples;
}

std::vector<std::uint64_t> KeyTable::hash(const Tuples& tuples, std::size_t rows) const {
  const std::size_t width = types_.size();
  std::vector<std::uint64_t> hashes(rows + kPrefetchRows);
  for (std::size_t column = 0; column < width; ++column) {
    for (std::size_t row = 0; row < rows; ++row) {
      hashes[row] = hash_word(hashes[row] ^ tuples.words[(row * width) + column]);
    }
  }
  return hashes;
}

inline bool KeyTable::equals(const Tuples& tuples, std::size_t row, std::uint32_t number) const {
  const std::size_t width = types_.size();
  for (std::size_t column = 0; column < width; ++column) {
    const std::size_t given = (row * width) + column;
    const std::size_t kept = (number * width) + column;
    if (tuples.words[given] != stored_.words[kept]) return false;
    if (tuples.words[given] == kNullWord &&
        flag_at(tuples.nulls, given) != flag_at(stored_.nulls, kept)) {
      return false;
    }
  }
  return true;
}

void KeyTable::insert(std::span<const Vector> keys, std::span<std::uint32_t> numbers) {
  const std::size_t rows = numbers.size();
  const std::size_t width = types_.size();
  const Tuples tuples = encode(keys, rows, [this](auto texts, std::span<std::uint32_t> ids) {
    strings_.intern(texts, ids);
  });

  // Room for every row to be new keeps growth out of the loop.
  index_.make_room_for(rows);
  stored_.words.resize((size() + rows) * width);
  const bool has_nulls = !tuples.nulls.empty();
  if (has_nulls || !stored_.nulls.empty()) {
    stored_.nulls.resize(stored_.words.size());
  } else if (width == 1) {
    insert_words<1>(tuples.words, stored_.words, index_, numbers);
    return;
  } else if (width == 2) {
    insert_words<2>(tuples.words, stored_.words, index_, numbers);
    return;
  }

  const std::vector<std::uint64_t> hashes = hash(tuples, rows);
  for (std::size_t row = 0; row < rows; ++row) {
    index_.prefetch(hashes[row + kPrefetchRows]);
    const std::size_t next = size();
    numbers[row] = index_.find_or_add(
        hashes[row], [&](std::uint32_t number) { return equals(tuples, row, number); });
    if (numbers[row] != next) continue;
    for (std::size_t column = 0; column < width; ++column) {
      stored_.words[(next * width) + column] = tuples.words[(row * width) + column];
      if (has_nulls) stored_.nulls[(next * width) + column] = tuples.nulls[(row * width) + column];
    }
  }
}

void KeyTable::find(std::span<const Vector> keys, std::span<std::uint32_t> numbers) const {
  const std::size_t rows = numbers.size();
  const Tuples tuples = encode(keys, rows, [this](auto texts, std::span<std::uint32_t> ids) {
    std::ranges::transform(texts, ids.begin(),
                           [this](std::string_view text) { return strings_.find(text); });
  });
  const std::vector<std::uint64_t> hashes = hash(tuples, rows);
  for (std::size_t row = 0; row < rows; ++row) {
    index_.prefetch(hashes[row + kPrefetchRows]);
    numbers[row] =
        index_.find(hashes[row], [&](std::uint32_t number) { return equals(tuples, row, number); });
  }
}

std::vector<Vector> KeyTable::keys(Rows numbers) const {
  const std::size_t width = types_.size();
  std::vector<Vector> columns;
  for (std::size_t column = 0; column < width; ++column) {
    Vector key = Vector::flat(types_[column], numbers.size());
    with_storage(types_[column], [&]<typename T> {
      const std::span<T> values = key.mutable_values<T>();
      for (std::size_t row = 0; row < values.size(); ++row) {
        const std::size_t kept = (numbers[row] * width) + column;
        if (flag_at(stored_.nulls, kept)) {
          values[row] = T{};
          key.mutable_nulls()[row] = 1;
        } else if constexpr (std::is_same_v<T, std::string_view>) {
          values[row] = strings_.strings()[stored_.words[kept]];
        } else {
          values[row] = std::bit_cast<T>(stored_.words[kept]);
        }
      }
    });
    if (types_[column].storage() == Storage::kString) key.retain(strings_.heap());
    columns.push_back(std::move(key));
  }
  return columns;
}

std::vector<std::uint64_t> hash_rows(std::span<const Vector> columns, std::size_t rows) {
  std::vector<std::uint64_t> hashes(rows);
  for (const Vector& column : columns) {
    if (column.shape() == Vector::Shape::kDictionary) {
      const std::span<const std::uint32_t> ids = column.ids();
      for (std::size_t row = 0; row < rows; ++row) hashes[row] = hash_word(hashes[row] ^ ids[row]);
      continue;
    }
    const Vector flat = column.flatten();
    const std::span<const std::uint8_t> nulls = flat.nulls();
    with_storage(flat.type(), [&]<typename T> {
      const std::span<const T> values = flat.values<T>();
      for (std::size_t row = 0; row < rows; ++row) {
        const bool is_null = !nulls.empty() && nulls[row] != 0;
        hashes[row] = hash_word(hashes[row] ^ (is_null ? kNullWord : word_of(values[row])));
      }
    });
  }
  return hashes;
}

}  // namespace ogham
