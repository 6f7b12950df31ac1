#include "exec/scan/string_functions.h"

#include <algorithm>
#include <utility>

#include "exec/scan/entry_results.h"
#include "segment/column.h"

namespace ogham {
namespace {

// Smaller dictionaries take less time to compute than to find among the shared ones.
constexpr std::size_t kSharedEntriesMin = 2048;

// Shared ids are used if they leave at most this share of the entries to compute.
constexpr double kDistinctShareMax = 0.6;

class LazyDictionary final : public Dictionary {
 public:
  LazyDictionary(std::shared_ptr<const Dictionary> source, ColumnFunction function)
      : source_(std::move(source)), function_(std::move(function)) {}

  Type type() const override { return function_.type; }
  std::size_t size() const override { return source_->size(); }
  bool has_distinct_entries() const override { return false; }
  Vector decode(Rows ids) const override { return function_.apply(source_->decode(ids)); }

 private:
  std::shared_ptr<const Dictionary> source_;
  ColumnFunction function_;
};

bool holds(const StringDictionary& dictionary, std::string_view text) {
  const std::uint32_t id = dictionary.lower_bound(text);
  return id < dictionary.size() &&
         dictionary.decode(Rows::range(id, 1)).values<std::string_view>()[0] == text;
}

/// About how many distinct values there are for each entry of these dictionaries, or more.
double sample_distinct_share(std::span<const std::shared_ptr<const StringDictionary>> all) {
  constexpr std::size_t kSamples = 32;
  constexpr std::size_t kDictionariesMax = 12;
  std::vector<const StringDictionary*> largest;
  for (const auto& dictionary : all) largest.push_back(dictionary.get());
  std::ranges::sort(largest, std::greater(), &Dictionary::size);
  largest.resize(std::min(largest.size(), kDictionariesMax));

  double share = 0;
  for (std::size_t sample = 0; sample < kSamples; ++sample) {
    const StringDictionary& own = *largest[sample % largest.size()];
    const Vector entry =
        own.decode(Rows::range(own.size() * ((2 * sample) + 1) / (2 * kSamples), 1));
    const auto holders = std::ranges::count_if(largest, [&](const StringDictionary* other) {
      return other == &own || holds(*other, entry.values<std::string_view>()[0]);
    });
    share += 1.0 / static_cast<double>(holders * kSamples);
  }
  return share;
}

}  // namespace

struct StringFunctions::Shared {
  std::once_flag prepared;
  std::optional<SharedIds> ids;
  std::optional<EntryResults> results;
};

StringFunctions::StringFunctions(const Fragment& fragment, SharedDictionaries& shared,
                                 const QueryContext& context)
    : fragment_(fragment), shared_(shared), context_(context) {}

StringFunctions::~StringFunctions() = default;

std::optional<SharedIds> StringFunctions::share(std::uint32_t column) const {
  const Field& field = fragment_.columns[column];
  std::vector<std::shared_ptr<const StringDictionary>> sorted;
  std::uint64_t entries = 0;
  for (const Segment* segment : segments_) {
    const Column* stored = segment->find_column(field.name);
    if (stored == nullptr || stored->type() != kStringType) continue;
    if (stored->dictionary()->size() < kSharedEntriesMin) continue;
    entries += sorted.emplace_back(stored->dictionary())->size();
  }
  if (sorted.size() < 2) return std::nullopt;

  const std::vector<std::shared_ptr<const Dictionary>> dictionaries(std::from_range, sorted);
  const auto share_adding = [&](std::uint64_t new_entries_max) {
    return shared_.share(fragment_.datasource, field.name, dictionaries, new_entries_max, context_);
  };
  std::optional<SharedIds> ids = share_adding(entries / 8);
  if (!ids && sample_distinct_share(sorted) <= kDistinctShareMax) ids = share_adding(entries);
  const bool saves_work = ids && static_cast<double>(ids->dictionary->size()) <=
                                     kDistinctShareMax * static_cast<double>(entries);
  return saves_work ? ids : std::nullopt;
}

std::optional<Vector> StringFunctions::through_shared_ids(const ColumnFunction& function,
                                                          const Dictionary& dictionary) {
  // A scan with a limit may never reach the other segments.
  const auto* rows = std::get_if<RowsOutput>(&fragment_.output);
  if (dictionary.size() < kSharedEntriesMin || dictionary.type() != kStringType ||
      (rows != nullptr && rows->limit)) {
    return std::nullopt;
  }
  std::unique_lock lock(mutex_);
  std::unique_ptr<Shared>& shared = by_function_[&function];
  if (!shared) shared = std::make_unique<Shared>();
  lock.unlock();

  std::call_once(shared->prepared, [&] {
    shared->ids = share(function.column);
    if (shared->ids) shared->results.emplace(function, shared->ids->dictionary, context_);
  });
  if (!shared->results) return std::nullopt;
  const std::optional<Vector>& results = shared->results->get();
  if (!results) return std::nullopt;
  return results->take(Rows::list(*shared->ids->maps.at(&dictionary)));
}

std::shared_ptr<const Dictionary> StringFunctions::derive(const ColumnFunction& function,
                                                          std::shared_ptr<const Dictionary> source,
                                                          std::uint64_t expected_rows) {
  if (source->size() <= expected_rows) {
    std::optional<Vector> entries = through_shared_ids(function, *source);
    if (!entries) entries = EntryResults(function, source, context_).get();
    if (entries) return make_dictionary(std::move(*entries));
  }
  return std::make_shared<const LazyDictionary>(std::move(source), function);
}

}  // namespace ogham
