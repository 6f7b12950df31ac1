#include "exec/scan/row_filter.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "expr/conditionals.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

using Mask = std::span<std::uint64_t>;

void keep_bits(std::span<const std::uint64_t> bits, bool set, std::size_t first_row, Mask mask) {
  const std::uint64_t flip = set ? 0 : ~std::uint64_t{0};
  const std::span<const std::uint64_t> words = bits.subspan(first_row / 64, mask.size());
  for (std::size_t word = 0; word < mask.size(); ++word) mask[word] &= words[word] ^ flip;
}

Bounds bounds_of(IdSet::Range range) {
  return {.min = range.first, .max = std::int64_t{range.end} - 1};
}

}  // namespace

RowFilter filter_all(std::vector<RowFilter> filters) {
  return [filters = std::move(filters)](std::size_t first_row, Mask mask) {
    for (const RowFilter& filter : filters) filter(first_row, mask);
  };
}

RowFilter filter_any(std::vector<RowFilter> filters) {
  return [filters = std::move(filters)](std::size_t first_row, Mask mask) {
    std::vector<std::uint64_t> failing(mask.begin(), mask.end());
    std::vector<std::uint64_t> passing;
    for (const RowFilter& filter : filters) {
      passing = failing;
      filter(first_row, passing);
      keep_bits(passing, false, 0, failing);
    }
    keep_bits(failing, false, 0, mask);
  };
}

RowFilter filter_bits(std::span<const std::uint64_t> bits, bool set) {
  return [=](std::size_t first_row, Mask mask) { keep_bits(bits, set, first_row, mask); };
}

RowFilter filter_range(const PackedInts& values, Bounds range, bool outside) {
  return [&values, range, outside](std::size_t first_row, Mask mask) {
    values.keep_range(range, outside, first_row, mask);
  };
}

RowFilter filter_ids(const PackedInts& ids, const IdSet& passing) {
  // A few comparisons of packed ids are faster than one look-up for each row.
  constexpr std::size_t kComparisonsMax = 3;
  if (passing.ranges().empty() || passing.ranges().size() > kComparisonsMax) {
    return [&ids, passes = passing.flags()](std::size_t first_row, Mask mask) {
      ids.keep_listed(passes, first_row, mask);
    };
  }
  const std::span<const IdSet::Range> ranges = passing.ranges();
  const IdSet::Range hull = {.first = ranges.front().first, .end = ranges.back().end};
  std::vector<RowFilter> filters = {filter_range(ids, bounds_of(hull), false)};
  for (std::size_t next = 1; next < ranges.size(); ++next) {
    const IdSet::Range gap = {.first = ranges[next - 1].end, .end = ranges[next].first};
    filters.push_back(filter_range(ids, bounds_of(gap), true));
  }
  return filter_all(std::move(filters));
}

RowFilter filter_by_index(const BitmapIndex& index, IdSet ids, bool holding,
                          std::size_t segment_rows) {
  // Read on first use, so that only the segments being scanned have theirs in memory.
  struct Bitmap {
    std::once_flag once;
    std::vector<std::uint64_t> bits;
  };
  return [&index, ids = std::move(ids), holding, segment_rows, bitmap = std::make_shared<Bitmap>()](
             std::size_t first_row, Mask mask) {
    std::call_once(bitmap->once, [&] {
      bitmap->bits.resize(mask_words(segment_rows));
      for (const IdSet::Range range : ids.ranges()) {
        for (std::uint32_t id = range.first; id < range.end; ++id) index.add_rows(id, bitmap->bits);
      }
    });
    keep_bits(bitmap->bits, holding, first_row, mask);
  };
}

RowFilter filter_by_evaluating(BoundExpr test, bool truth, const SegmentColumns& columns,
                               const Cancellation& cancellation) {
  return
      [test = std::move(test), truth, &columns, &cancellation](std::size_t first_row, Mask mask) {
        std::vector<std::uint32_t> candidates;
        list_bits(mask, static_cast<std::uint32_t>(first_row), candidates);
        std::ranges::fill(mask, 0);
        for (std::size_t done = 0; done < candidates.size(); done += kBatchRows) {
          cancellation.check();
          Rows rows =
              Rows::list(candidates).slice(done, std::min(kBatchRows, candidates.size() - done));
          if (rows[rows.size() - 1] - rows[0] + 1 == rows.size())
            rows = Rows::range(rows[0], rows.size());
          ScanBatch batch(columns, rows);
          for (const std::uint32_t i : list_flags(flag_truth(test.evaluate(batch), truth), 1)) {
            const std::size_t bit = rows[i] - first_row;
            mask[bit / 64] |= std::uint64_t{1} << (bit % 64);
          }
        }
      };
}

}  // namespace ogham
