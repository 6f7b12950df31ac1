#include "vector/explode.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"

namespace ogham {
namespace {

constexpr std::size_t kCombinationsMax = 50'000'000;

void check_combinations(const Vector& list, std::span<const std::uint32_t> rows) {
  std::size_t combinations = 0;
  for (const std::uint32_t row : rows)
    combinations += list.offsets()[row + 1] - list.offsets()[row];
  if (combinations <= std::max(kCombinationsMax, list.elements().size())) return;
  fail(ErrorKind::kResourceLimit,
       "Some {} rows have more than {} combinations of multi-value strings. Use fewer multi-value "
       "columns together.",
       list.size(), kCombinationsMax);
}

}  // namespace

std::vector<std::uint32_t> rows_of_elements(const Vector& list) {
  std::vector<std::uint32_t> rows(list.elements().size());
  const std::span<const std::uint32_t> offsets = list.offsets();
  for (std::uint32_t row = 0; row < list.size(); ++row) {
    std::fill(rows.begin() + offsets[row], rows.begin() + offsets[row + 1], row);
  }
  return rows;
}

Exploded explode(Batch batch, std::span<const std::uint32_t> columns) {
  Exploded result = {.batch = {.columns = std::vector<Vector>(batch.columns.size())},
                     .origins = std::vector<std::uint32_t>(batch.rows)};
  std::ranges::iota(result.origins, 0U);

  for (const std::uint32_t column : columns) {
    if (!batch.columns[column].is_multi_value()) continue;
    check_combinations(batch.columns[column], result.origins);
    const Vector list = std::exchange(batch.columns[column], {}).take(Rows::list(result.origins));
    std::vector<std::uint32_t> repeats = rows_of_elements(list);
    for (Vector& done : result.batch.columns) {
      if (done.size() > 0) done = done.take(Rows::list(repeats));
    }
    result.batch.columns[column] = list.elements();
    for (std::uint32_t& row : repeats) row = result.origins[row];
    result.origins = std::move(repeats);
  }

  for (std::size_t column = 0; column < batch.columns.size(); ++column) {
    if (batch.columns[column].size() == 0) continue;
    result.batch.columns[column] = batch.columns[column].take(Rows::list(result.origins));
  }
  result.batch.rows = result.origins.size();
  return result;
}

}  // namespace ogham
