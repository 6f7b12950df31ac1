#include "exec/operators/top_rows.h"

#include <algorithm>
#include <utility>

#include "exec/operators/sorting.h"
#include "exec/stream.h"
#include "segment/column.h"
#include "vector/kernels.h"
#include "vector/order.h"

namespace ogham {
namespace {

template <typename T>
void flag_within(std::span<const T> values, T cutoff, bool descending,
                 std::span<std::uint8_t> flags) {
  const auto flag_if = [&](const auto& passes) {
    std::ranges::transform(values, flags.begin(), passes);
  };
  if constexpr (std::is_integral_v<T>) {
    descending ? flag_if([=](T value) { return value >= cutoff; })
               : flag_if([=](T value) { return value <= cutoff; });
  } else {
    descending ? flag_if([=](T value) { return compare_values(value, cutoff) >= 0; })
               : flag_if([=](T value) { return compare_values(value, cutoff) <= 0; });
  }
}

/// A segment's ids are in the order of their strings, so the cutoff can be an id.
void flag_ids(const Vector& key, const StringDictionary& dictionary, const std::string& cutoff,
              SortKey order, std::span<std::uint8_t> flags) {
  flag_within(key.ids(), dictionary.lower_bound(cutoff), order.descending, flags);
  if (!dictionary.has_null()) return;
  for (std::size_t row = 0; row < flags.size(); ++row) {
    if (key.ids()[row] == 0) flags[row] = order.nulls_first ? 1 : 0;
  }
}

void flag_values(const Vector& flat, const Value& cutoff, SortKey order,
                 std::span<std::uint8_t> flags) {
  if (is_null(cutoff)) {
    std::ranges::fill(flags, order.nulls_first ? 0 : 1);
  } else {
    const Vector held = Vector::constant(flat.type(), cutoff, 1);
    with_storage(flat.type(), [&]<typename T> {
      flag_within(flat.values<T>(), held.values<T>()[0], order.descending, flags);
    });
  }
  const bool null_passes = order.nulls_first || is_null(cutoff);
  for (const std::uint32_t row : list_flags(flat.nulls(), 1)) flags[row] = null_passes ? 1 : 0;
}

/// A multi-value row sorts first of all by its first value.
Vector first_values(const Vector& key) {
  if (!key.is_multi_value()) return key;
  return key.elements().take(Rows::list(key.offsets().first(key.size())));
}

}  // namespace

TopRows::TopRows(std::vector<SortKey> keys, std::uint64_t limit, const QueryContext& context)
    : keys_(std::move(keys)), limit_(limit), context_(context), memory_(context.memory) {}

std::vector<std::uint32_t> TopRows::candidates(const Vector& leading_key) const {
  std::vector<std::uint8_t> flags(leading_key.size(), limit_ > 0 ? 1 : 0);
  if (cutoff_) {
    const Vector key = first_values(leading_key);
    const auto* sorted = dynamic_cast<const StringDictionary*>(key.dictionary().get());
    if (sorted != nullptr && !is_null(*cutoff_)) {
      flag_ids(key, *sorted, std::get<std::string>(*cutoff_), keys_[0], flags);
    } else {
      flag_values(key.flatten(), *cutoff_, keys_[0], flags);
    }
  }
  return list_flags(flags, 1);
}

void TopRows::add(Batch rows) {
  if (rows.rows == 0 || limit_ == 0) return;
  for (const SortKey key : keys_) rows.columns[key.column] = rows.columns[key.column].flatten();
  rows_ += rows.rows;
  memory_.resize(memory_.bytes() + rows.memory_bytes());
  batches_.push_back(std::move(rows));
  if (rows_ / (cutoff_ ? 2 : 1) >= limit_) trim();
}

void TopRows::trim() {
  Batch keys = {.columns = std::vector<Vector>(batches_[0].columns.size()), .rows = rows_};
  for (const SortKey key : keys_)
    keys.columns[key.column] = concatenate_column(batches_, key.column);
  const std::vector<std::uint32_t> order = sorted_order(keys, keys_, limit_, context_);
  cutoff_ = first_values(keys.columns[keys_[0].column]).value_at(order.back());

  std::vector<std::uint8_t> kept(rows_);
  for (const std::uint32_t row : order) kept[row] = 1;
  std::span<const std::uint8_t> rest = kept;
  for (Batch& batch : batches_) {
    const std::vector<std::uint32_t> rows = list_flags(rest.first(batch.rows), 1);
    rest = rest.subspan(batch.rows);
    if (rows.size() < batch.rows) batch = rows.empty() ? Batch() : batch.take(Rows::list(rows));
  }
  std::erase_if(batches_, [](const Batch& batch) { return batch.rows == 0; });
  rows_ = order.size();
  account();
}

void TopRows::account() {
  // Each batch may pin the text of rows that have left it, so many are copied into one.
  constexpr std::size_t kBatchesMax = 64;
  if (batches_.size() > kBatchesMax) batches_ = {concatenate(batches_)};
  std::size_t bytes = 0;
  for (const Batch& batch : batches_) bytes += batch.memory_bytes();
  memory_.resize(bytes);
}

Batch TopRows::finish() {
  if (rows_ == 0) return {};
  if (rows_ > limit_) trim();
  const Batch all = concatenate(batches_);
  memory_.resize(2 * all.memory_bytes());
  batches_.clear();
  return all.take(Rows::list(sorted_order(all, keys_, limit_, context_)));
}

}  // namespace ogham
