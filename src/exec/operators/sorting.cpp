#include "exec/operators/sorting.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <numeric>
#include <ranges>
#include <utility>

#include <hwy/contrib/sort/vqsort.h>

#include "exec/operators/compare_rows.h"
#include "exec/operators/sort_words.h"

namespace ogham {
namespace {

using Order = std::span<std::uint32_t>;

constexpr std::size_t kComparedRowsMax = 24;
constexpr std::size_t kPackingsMax = 16;
constexpr std::size_t kBucketsMax = 256;

void sort_ascending(std::span<std::uint64_t> words) {
  hwy::VQSort(words.data(), words.size(), hwy::SortAscending());
}

void sort_ascending(std::span<__uint128_t> words) {
  hwy::VQSort(reinterpret_cast<hwy::uint128_t*>(words.data()), words.size(), hwy::SortAscending());
}

/// The words of some rows, dealt into buckets of about one task each. Every word of a bucket is
/// less than those of the next.
template <typename Word>
class Buckets {
 public:
  Buckets(const SortWords& packing, Order rows, const QueryContext& context)
      : packing_(packing),
        rows_(rows),
        context_(context),
        words_(std::make_unique_for_overwrite<Word[]>(rows.size())),
        starts_(std::min(std::bit_floor(1 + (rows.size() / kSortTaskRows)), kBucketsMax) + 1) {
    starts_.back() = rows.size();
    if (size() > 1) {
      deal();
    } else {
      for_each_batch([&](std::size_t first, std::span<const Word> words) {
        std::ranges::copy(words, &words_[first]);
      });
    }
  }

  std::size_t size() const { return starts_.size() - 1; }
  std::size_t start(std::size_t bucket) const { return starts_[bucket]; }
  std::span<Word> words(std::size_t bucket) const {
    return {words_.get() + starts_[bucket], words_.get() + starts_[bucket + 1]};
  }

 private:
  std::size_t task_count() const { return (rows_.size() + kSortTaskRows - 1) / kSortTaskRows; }

  /// Packing twice costs less than holding every word twice.
  template <typename Use>
  void for_each_batch(const Use& use) const {
    context_.workers.run(task_count(), [&](std::size_t task, std::size_t /*worker*/) {
      context_.cancellation.check();
      std::array<Word, kBatchRows> words;  // NOLINT(*-member-init): filled before each use.
      const std::size_t end = std::min((task + 1) * kSortTaskRows, rows_.size());
      for (std::size_t first = task * kSortTaskRows; first < end; first += kBatchRows) {
        const std::size_t count = std::min(kBatchRows, end - first);
        packing_.pack(rows_.subspan(first, count), words);
        use(first, std::span(words).first(count));
      }
    });
  }

  /// The least word of each bucket, judged from a sample.
  std::vector<Word> choose_bounds() const {
    std::vector<std::uint32_t> sample(kBatchRows);
    for (std::size_t i = 0; i < sample.size(); ++i)
      sample[i] = rows_[i * rows_.size() / kBatchRows];
    std::vector<Word> words(sample.size());
    packing_.pack(sample, words);
    sort_ascending(words);
    // Rows that are yet to be told apart must share a bucket.
    const unsigned ignored_bits = packing_.is_exact() ? 0 : packing_.row_bits();
    std::vector<Word> bounds(size());
    for (std::size_t bucket = 0; bucket < size(); ++bucket) {
      bounds[bucket] = words[bucket * words.size() / size()] >> ignored_bits << ignored_bits;
    }
    return bounds;
  }

  void deal() {
    const std::vector<Word> bounds = choose_bounds();
    const auto choices = std::make_unique_for_overwrite<std::uint8_t[]>(rows_.size());
    std::vector<std::array<std::uint32_t, kBucketsMax>> places(task_count());
    for_each_batch([&](std::size_t first, std::span<const Word> words) {
      // A binary search for all the words at once, so that none waits for its last step.
      std::array<std::uint32_t, kBatchRows> found = {};
      for (std::uint32_t step = size() / 2; step > 0; step /= 2) {
        for (std::size_t i = 0; i < words.size(); ++i) {
          found[i] += step * static_cast<std::uint32_t>(bounds[found[i] + step] <= words[i]);
        }
      }
      for (std::size_t i = 0; i < words.size(); ++i) {
        choices[first + i] = found[i];
        ++places[first / kSortTaskRows][found[i]];
      }
    });

    std::uint32_t next = 0;
    for (std::size_t bucket = 0; bucket < size(); ++bucket) {
      starts_[bucket] = next;
      for (auto& own : places) next += std::exchange(own[bucket], next);
    }
    for_each_batch([&](std::size_t first, std::span<const Word> words) {
      auto& own = places[first / kSortTaskRows];
      for (std::size_t i = 0; i < words.size(); ++i) words_[own[choices[first + i]]++] = words[i];
    });
  }

  const SortWords& packing_;
  Order rows_;
  const QueryContext& context_;
  std::unique_ptr<Word[]> words_;
  std::vector<std::size_t> starts_;
};

/// Sorts rows by as much of their keys as fits a word, and those that tie in that by the rest.
class Sorter {
 public:
  Sorter(const Batch& batch, std::span<const SortKey> keys, const QueryContext& context)
      : batch_(batch), keys_(keys), context_(context) {}

  /// Only the first `wanted` rows need be right.
  void sort(Order order, std::size_t wanted, std::size_t depth) const {
    if (order.size() <= kComparedRowsMax || depth >= kPackingsMax) {
      sort_by_comparing(order);
      return;
    }
    const SortWords packing(batch_, keys_, order, context_);
    if (packing.bits() == packing.row_bits()) {
      if (!packing.is_exact()) sort_by_comparing(order);
    } else if (packing.bits() <= 64) {
      sort_by_words<std::uint64_t>(packing, order, wanted, depth);
    } else {
      sort_by_words<__uint128_t>(packing, order, wanted, depth);
    }
  }

 private:
  template <typename Word>
  void sort_by_words(const SortWords& packing, Order order, std::size_t wanted,
                     std::size_t depth) const {
    const Buckets<Word> buckets(packing, order, context_);
    const unsigned row_bits = packing.row_bits();
    context_.workers.run(buckets.size(), [&](std::size_t bucket, std::size_t /*worker*/) {
      const std::size_t start = buckets.start(bucket);
      if (start >= wanted) return;
      context_.cancellation.check();
      const std::span<Word> words = buckets.words(bucket);
      sort_ascending(words);
      const Word row_mask = (Word{1} << row_bits) - 1;
      for (std::size_t i = 0; i < words.size(); ++i) {
        order[start + i] = static_cast<std::uint32_t>(words[i] & row_mask);
      }
      if (packing.is_exact()) return;
      for (std::size_t first = 0, end = 0; first < words.size() && start + first < wanted;
           first = end) {
        while (end < words.size() && words[end] <= (words[first] | row_mask)) ++end;
        if (end - first == 1) continue;
        sort(order.subspan(start + first, end - first), wanted - (start + first), depth + 1);
      }
    });
  }

  /// Sorts in pieces, between which a long sort can be stopped.
  void sort_by_comparing(Order order) const {
    const auto less = [this](std::uint32_t a, std::uint32_t b) {
      const int sign = compare_rows(batch_, a, batch_, b, keys_);
      return sign != 0 ? sign < 0 : a < b;
    };
    if (order.size() <= kSortTaskRows) {
      std::ranges::sort(order, less);
      return;
    }
    context_.cancellation.check();
    const std::size_t half = order.size() / 2;
    std::ranges::nth_element(order, order.begin() + static_cast<std::ptrdiff_t>(half), less);
    sort_by_comparing(order.first(half));
    sort_by_comparing(order.subspan(half));
  }

  const Batch& batch_;
  std::span<const SortKey> keys_;
  const QueryContext& context_;
};

}  // namespace

std::vector<std::uint32_t> sorted_order(const Batch& rows, std::span<const SortKey> keys,
                                        std::size_t limit, const QueryContext& context) {
  std::vector<std::uint32_t> order(rows.rows);
  std::ranges::iota(order, 0U);
  Sorter(rows, keys, context).sort(order, limit, 0);
  order.resize(std::min(limit, order.size()));
  return order;
}

}  // namespace ogham
