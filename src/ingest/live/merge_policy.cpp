#include "ingest/live/merge_policy.h"

#include <algorithm>
#include <numeric>

namespace ogham {
namespace {

// Below this, the cost of a piece is not in its rows.
constexpr std::size_t kFirstTierRows = 512;

// In a quiet slot, the largest piece of a merge has at most so many times the rows of the others.
constexpr std::size_t kQuietRatioMax = 4;

std::size_t tier_of(std::size_t rows) {
  std::size_t tier = 0;
  for (std::size_t end = kFirstTierRows; rows >= end; end *= kPiecesPerMerge) ++tier;
  return tier;
}

}  // namespace

std::vector<std::size_t> choose_merge(std::span<const std::size_t> rows, bool is_quiet) {
  std::vector<std::size_t> order(rows.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t piece) { return rows[piece]; });

  std::size_t first = 0;
  std::size_t end = 0;
  std::size_t smaller_rows = 0;
  for (std::size_t i = 0; is_quiet && i < order.size(); smaller_rows += rows[order[i++]]) {
    const std::size_t own = rows[order[i]];
    if (i > 0 && own <= std::max(kFirstTierRows, kQuietRatioMax * smaller_rows)) end = i + 1;
  }
  for (std::size_t next = 0; end == 0 && next < order.size();) {
    const std::size_t start = next;
    while (next < order.size() && tier_of(rows[order[next]]) == tier_of(rows[order[start]])) ++next;
    if (next - start < kPiecesPerMerge) continue;
    first = start;
    end = next;
  }
  // The pieces stay in the order of their arrival, which is nearly that of their times.
  std::vector<std::size_t> chosen(std::from_range, std::span(order).subspan(first, end - first));
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace ogham
