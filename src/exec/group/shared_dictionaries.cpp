#include "exec/group/shared_dictionaries.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <shared_mutex>
#include <utility>

#include "base/stopwatch.h"
#include "vector/batch.h"
#include "vector/string_interner.h"

namespace ogham {
namespace {

/// Strings that only ever gain more, so an id stays good for whoever holds it. Id 0 is NULL.
class GrowingStrings {
 public:
  void add(const Vector& strings, std::span<std::uint32_t> ids) {
    {
      const std::scoped_lock lock(mutex_);
      interner_.intern(strings.values<std::string_view>(), ids);
    }
    for (std::uint32_t& id : ids) ++id;
    for (std::size_t row = 0; row < strings.nulls().size(); ++row) {
      if (strings.nulls()[row] != 0) ids[row] = 0;
    }
  }

  Vector decode(Rows ids) const {
    Vector strings = Vector::flat(kStringType, ids.size());
    const std::span<std::string_view> out = strings.mutable_values<std::string_view>();
    const std::shared_lock lock(mutex_);
    for (std::size_t row = 0; row < out.size(); ++row) {
      out[row] = ids[row] == 0 ? std::string_view() : interner_.strings()[ids[row] - 1];
      if (ids[row] == 0) strings.mutable_nulls()[row] = 1;
    }
    strings.retain(interner_.heap());
    return strings;
  }

  // Only for whoever adds.
  std::size_t size() const { return interner_.strings().size() + 1; }
  std::size_t memory_bytes() const { return interner_.memory_bytes(); }

 private:
  mutable std::shared_mutex mutex_;
  StringInterner interner_;
};

class Snapshot final : public Dictionary {
 public:
  explicit Snapshot(std::shared_ptr<const GrowingStrings> strings)
      : strings_(std::move(strings)), size_(strings_->size()) {}

  Type type() const override { return kStringType; }
  std::size_t size() const override { return size_; }
  bool has_distinct_entries() const override { return true; }
  Vector decode(Rows ids) const override { return strings_->decode(ids); }

 private:
  std::shared_ptr<const GrowingStrings> strings_;
  std::size_t size_;
};

}  // namespace

/// One column's shared ids. Its methods need its mutex.
class SharedDictionaries::Entry {
 public:
  Entry(std::string datasource_name, std::string column_name, MemoryBudget& memory)
      : datasource(std::move(datasource_name)),
        column(std::move(column_name)),
        limit_bytes_(memory.limit_bytes()),
        memory_(memory) {}

  const std::string datasource;
  const std::string column;
  std::mutex mutex;

  /// Forgets dropped segments, and everything once most strings can only be theirs.
  void forget_dropped() {
    std::erase_if(mapped_, [](const auto& item) { return item.second.source.expired(); });
    mapped_ids_ = 0;
    for (const auto& [source, mapped] : mapped_) mapped_ids_ += mapped.map->size();
    if (strings_->size() <= (2 * mapped_ids_) + 1) return;
    mapped_.clear();
    mapped_ids_ = 0;
    strings_ = std::make_shared<GrowingStrings>();
  }

  std::uint64_t count_unmapped(std::span<const std::shared_ptr<const Dictionary>> sources) const {
    std::uint64_t entries = 0;
    for (const auto& source : sources)
      entries += mapped_.contains(source.get()) ? 0 : source->size();
    return entries;
  }

  /// Whether sharing this many entries has failed for want of memory, and would again. A shortage
  /// that other work caused may have passed.
  bool is_known_too_large(std::uint64_t entries) const {
    return entries >= too_many_entries_ &&
           (wanted_bytes_ > limit_bytes_ || since_giving_up_.millis() < kMillisPerMinute);
  }

  void give_up_on(std::uint64_t entries) {
    too_many_entries_ = entries;
    since_giving_up_ = {};
    mapped_.clear();
    forget_dropped();
    memory_.resize(0);
  }

  /// False if memory runs out and `free_memory` finds no more.
  bool map(const std::shared_ptr<const Dictionary>& source, const Cancellation& cancellation,
           const std::function<bool()>& free_memory) {
    if (mapped_.contains(source.get())) return true;
    auto map = std::make_shared<IdMap>(source->size());
    for (std::size_t first = 0; first < map->size(); first += kBatchRows) {
      cancellation.check();
      const std::size_t count = std::min(kBatchRows, map->size() - first);
      strings_->add(source->decode(Rows::range(first, count)),
                    std::span(*map).subspan(first, count));
      const std::size_t map_bytes = (mapped_ids_ + map->size()) * sizeof(std::uint32_t);
      const std::size_t bytes = strings_->memory_bytes() + map_bytes;
      while (!memory_.try_resize(bytes)) {
        if (free_memory()) continue;
        wanted_bytes_ = bytes;
        return false;
      }
    }
    mapped_ids_ += map->size();
    mapped_[source.get()] = {.source = source, .map = std::move(map)};
    return true;
  }

  SharedIds snapshot(std::span<const std::shared_ptr<const Dictionary>> sources) const {
    SharedIds ids = {.dictionary = std::make_shared<const Snapshot>(strings_)};
    for (const auto& source : sources) ids.maps[source.get()] = mapped_.at(source.get()).map;
    return ids;
  }

 private:
  struct Mapped {
    std::weak_ptr<const Dictionary> source;
    std::shared_ptr<const IdMap> map;
  };

  std::shared_ptr<GrowingStrings> strings_ = std::make_shared<GrowingStrings>();
  std::unordered_map<const Dictionary*, Mapped> mapped_;
  std::size_t mapped_ids_ = 0;
  std::uint64_t too_many_entries_ = std::numeric_limits<std::uint64_t>::max();
  std::size_t wanted_bytes_ = 0;  // When it gave up.
  Stopwatch since_giving_up_;
  std::size_t limit_bytes_;
  Reservation memory_;
};

SharedDictionaries::SharedDictionaries(MemoryBudget& memory)
    : memory_(memory.limit_bytes() / 4, "--memory", &memory) {}

std::optional<SharedIds> SharedDictionaries::share(
    const std::string& datasource, const std::string& column,
    std::span<const std::shared_ptr<const Dictionary>> dictionaries, std::uint64_t new_entries_max,
    const QueryContext& context) {
  const std::shared_ptr<Entry> entry = find_or_add(datasource, column);
  // A query that would not build the ids itself does not wait for another to.
  std::uint64_t all_entries = 0;
  for (const auto& dictionary : dictionaries) all_entries += dictionary->size();
  std::unique_lock lock(entry->mutex, std::try_to_lock);
  if (!lock.owns_lock() && all_entries > new_entries_max) return std::nullopt;
  if (!lock.owns_lock()) lock.lock();

  entry->forget_dropped();
  if (entry->count_unmapped(dictionaries) > new_entries_max ||
      entry->is_known_too_large(all_entries)) {
    return std::nullopt;
  }
  for (const auto& dictionary : dictionaries) {
    if (!entry->map(dictionary, context.cancellation, [&] { return evict_oldest_but(*entry); })) {
      entry->give_up_on(all_entries);
      return std::nullopt;
    }
  }
  return entry->snapshot(dictionaries);
}

std::shared_ptr<SharedDictionaries::Entry> SharedDictionaries::find_or_add(
    const std::string& datasource, const std::string& column) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const std::shared_ptr<Entry>& entry) {
    return entry->datasource == datasource && entry->column == column;
  });
  if (found == entries_.end()) {
    entries_.push_front(std::make_shared<Entry>(datasource, column, memory_));
  } else {
    entries_.splice(entries_.begin(), entries_, found);
  }
  return entries_.front();
}

bool SharedDictionaries::evict_oldest_but(const Entry& kept) {
  const std::scoped_lock lock(mutex_);
  if (entries_.empty() || entries_.back().get() == &kept) return false;
  entries_.pop_back();
  return true;
}

}  // namespace ogham
