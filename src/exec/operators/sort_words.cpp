#include "exec/operators/sort_words.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <mutex>
#include <ranges>

#include "vector/order.h"

namespace ogham {
namespace {

using RowList = std::span<const std::uint32_t>;

constexpr unsigned kWordBits = 128;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
constexpr std::uint64_t kGreatest = std::numeric_limits<std::uint64_t>::max();

// A prefix is a word that orders like its value wherever two prefixes differ.

std::uint64_t prefix_of(std::int64_t value, std::size_t /*shared_bytes*/) {
  return static_cast<std::uint64_t>(value) ^ kSignBit;
}

std::uint64_t prefix_of(double value, std::size_t /*shared_bytes*/) {
  return ordered_bits(value);
}

std::uint64_t prefix_of(std::string_view value, std::size_t shared_bytes) {
  std::uint64_t bytes = 0;
  value.copy(reinterpret_cast<char*>(&bytes), sizeof bytes, std::min(shared_bytes, value.size()));
  return std::byteswap(bytes);
}

/// Has `look(some_rows)` sum up each batchful of the rows, and `add(summary)` take those in turn.
template <typename Look, typename Add>
void survey(RowList rows, const QueryContext& context, const Look& look, const Add& add) {
  const auto tasks = rows | std::views::chunk(kSortTaskRows);
  std::mutex mutex;
  context.workers.run(tasks.size(), [&](std::size_t task, std::size_t /*worker*/) {
    context.cancellation.check();
    for (const RowList some : tasks[task] | std::views::chunk(kBatchRows)) {
      const auto summary = look(some);
      const std::scoped_lock lock(mutex);
      add(summary);
    }
  });
}

struct TextShape {
  std::size_t shared_bytes = std::numeric_limits<std::size_t>::max();
  std::size_t longest = 0;
  bool may_end_in_zero = false;  // A prefix cannot tell a zero byte from no byte.

  void add(const TextShape& other) {
    shared_bytes = std::min(shared_bytes, other.shared_bytes);
    longest = std::max(longest, other.longest);
    may_end_in_zero |= other.may_end_in_zero;
  }
};

TextShape survey_text(const Vector& column, RowList rows, const QueryContext& context) {
  const auto present =
      std::ranges::find_if_not(rows, std::bind_front(is_null_at, std::cref(column)));
  if (present == rows.end()) return {.shared_bytes = 0};
  const std::span<const std::string_view> texts = column.values<std::string_view>();
  const auto look = [&](RowList some) {
    TextShape shape;
    std::string_view shared = texts[*present];
    for (const std::uint32_t row : some) {
      if (is_null_at(column, row)) continue;
      const std::string_view text = texts[row];
      shared = {shared.begin(), std::ranges::mismatch(shared, text).in1};
      shape.add({shared.size(), text.size(), text.ends_with('\0')});
    }
    return shape;
  };
  TextShape shape;
  survey(rows, context, look, [&](const TextShape& part) { shape.add(part); });
  return shape;
}

struct Extent {
  std::uint64_t least = kGreatest;
  std::uint64_t most = 0;
  bool has_nulls = false;

  void add(const Extent& other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
    has_nulls |= other.has_nulls;
  }
};

}  // namespace

void SortWords::Digit::read(RowList rows, std::span<std::uint64_t> values) const {
  const std::uint64_t flip = key.descending ? kGreatest : 0;
  with_storage(column->type(), [&]<typename T> {
    const std::span<const T> all = column->values<T>();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      values[i] = prefix_of(all[rows[i]], shared_bytes) ^ flip;
    }
  });
}

SortWords::SortWords(const Batch& batch, std::span<const SortKey> keys, RowList rows,
                     const QueryContext& context)
    : row_bits_(std::bit_width(batch.rows)), bits_(row_bits_) {
  for (const SortKey key : keys) {
    const Vector& column = batch.columns[key.column];
    if (column.is_multi_value() || bits_ + 2 > kWordBits) is_exact_ = false;
    if (!is_exact_) break;
    add_digit({.column = &column, .key = key}, rows, context);
  }
}

void SortWords::add_digit(Digit digit, RowList rows, const QueryContext& context) {
  const Vector& column = *digit.column;
  unsigned unused_bits = 0;
  if (column.type().storage() == Storage::kString) {
    const TextShape shape = survey_text(column, rows, context);
    const std::size_t own_bytes = shape.longest - shape.shared_bytes;
    digit.shared_bytes = shape.shared_bytes;
    is_exact_ = own_bytes == 0 || (own_bytes <= 8 && !shape.may_end_in_zero);
    unused_bits = 8 * (8 - std::clamp<std::size_t>(own_bytes, 1, 8));
  }

  const auto look = [&](RowList some) {
    std::array<std::uint64_t, kBatchRows> values;  // NOLINT(*-member-init): filled just below.
    digit.read(some, values);
    Extent extent;
    for (std::size_t i = 0; i < some.size(); ++i) {
      extent.add(is_null_at(column, some[i]) ? Extent{.has_nulls = true}
                                             : Extent{.least = values[i], .most = values[i]});
    }
    return extent;
  };
  Extent extent;
  survey(rows, context, look, [&](const Extent& part) { extent.add(part); });
  if (extent.least > extent.most) return;  // Every row is NULL.

  digit.has_nulls = extent.has_nulls;
  digit.least = extent.least;
  bits_ += digit.has_nulls ? 1 : 0;
  const unsigned wanted_bits = std::bit_width((extent.most - extent.least) >> unused_bits);
  digit.bits = std::min(wanted_bits, kWordBits - bits_);
  digit.dropped_bits = unused_bits + (wanted_bits - digit.bits);
  bits_ += digit.bits;
  if (digit.bits < wanted_bits) is_exact_ = false;
  if (digit.has_nulls || digit.bits > 0) digits_.push_back(digit);
}

template <typename Word>
void SortWords::pack_into(RowList rows, std::span<Word> words) const {
  std::ranges::copy(rows, words.begin());
  std::array<std::uint64_t, kBatchRows> values;  // NOLINT(*-member-init): filled before each use.
  unsigned shift = bits_;
  for (const Digit& digit : digits_) {
    digit.read(rows, values);
    if (digit.has_nulls) {
      --shift;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const bool is_null = is_null_at(*digit.column, rows[i]);
        if (is_null) values[i] = digit.least;
        words[i] |= Word{is_null != digit.key.nulls_first} << shift;
      }
    }
    shift -= digit.bits;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      words[i] |= Word{(values[i] - digit.least) >> digit.dropped_bits} << shift;
    }
  }
}

void SortWords::pack(RowList rows, std::span<std::uint64_t> words) const {
  pack_into(rows, words);
}

void SortWords::pack(RowList rows, std::span<__uint128_t> words) const {
  pack_into(rows, words);
}

}  // namespace ogham
