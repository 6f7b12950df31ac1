#include "exec/scan/entry_results.h"

#include <algorithm>
#include <utility>

#include "exec/memory_policy.h"

namespace ogham {
namespace {

constexpr std::size_t kTaskEntries = 16 * kBatchRows;

/// Results take only a small part of what is free, since the query can do without them.
bool try_to_grow(Reservation& memory, std::size_t bytes, const QueryContext& context) {
  constexpr std::size_t kUnbookedBytesMax = std::size_t{64} << 10;
  const std::size_t total = memory.bytes() + bytes;
  if (total <= free_memory_bytes(context) / 8) return memory.try_resize(total);
  return total <= kUnbookedBytesMax;
}

}  // namespace

EntryResults::EntryResults(const ColumnFunction& function,
                           std::shared_ptr<const Dictionary> dictionary,
                           const QueryContext& context)
    : function_(function),
      dictionary_(std::move(dictionary)),
      context_(context),
      memory_(context.memory) {
  const std::size_t entries = dictionary_->size();
  const std::size_t value_bytes = with_storage(function.type, []<typename T> { return sizeof(T); });
  failed_ = !try_to_grow(memory_, entries * (value_bytes + 1), context);
  if (failed_) return;
  tasks_.resize((entries + kTaskEntries - 1) / kTaskEntries);
  nulls_.resize(entries);
  results_ = Vector::flat(function.type, entries);
}

const std::optional<Vector>& EntryResults::get() {
  const auto run = [this](std::size_t task) {
    if (task < tasks_.size()) std::call_once(tasks_[task], &EntryResults::compute, this, task);
  };
  const std::size_t unclaimed = tasks_.size() - std::min(next_task_.load(), tasks_.size());
  context_.workers.run(unclaimed,
                       [&](std::size_t /*index*/, std::size_t /*worker*/) { run(next_task_++); });
  for (std::size_t task = 0; task < tasks_.size(); ++task) run(task);  // Waits for the others'.
  std::call_once(finished_, &EntryResults::finish, this);
  return results_;
}

void EntryResults::compute(std::size_t task) {
  const std::size_t end = std::min((task + 1) * kTaskEntries, nulls_.size());
  for (std::size_t first = task * kTaskEntries; first < end && !failed_; first += kBatchRows) {
    context_.cancellation.check();
    const std::optional<Vector> some = function_.try_apply(
        dictionary_->decode(Rows::range(first, std::min(kBatchRows, end - first))));
    if (!some || some->is_multi_value()) {
      failed_ = true;
      return;
    }
    with_storage(function_.type, [&]<typename T> {
      std::ranges::copy(some->values<T>(), &results_->mutable_values<T>()[first]);
    });
    std::ranges::copy(some->nulls(), &nulls_[first]);
    if (function_.type.storage() != Storage::kString) continue;
    const std::size_t text_bytes =
        some->memory_bytes() - some->values<std::string_view>().size_bytes();
    const std::scoped_lock lock(mutex_);
    text_owners_.emplace_back().retain_strings_of(*some);
    if (!try_to_grow(memory_, text_bytes, context_)) failed_ = true;
  }
}

void EntryResults::finish() {
  if (failed_) {
    results_.reset();
    text_owners_.clear();
    memory_.resize(0);
  } else {
    if (std::ranges::contains(nulls_, 1)) {
      std::ranges::copy(nulls_, results_->mutable_nulls().begin());
    }
    results_->retain(std::make_shared<std::vector<Vector>>(std::move(text_owners_)));
  }
  nulls_ = std::vector<std::uint8_t>();
}

}  // namespace ogham
