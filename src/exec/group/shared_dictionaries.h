#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "exec/query_context.h"
#include "vector/dictionary.h"

namespace ogham {

/// For each id of a segment's dictionary, the id of the same value in a shared one.
using IdMap = std::vector<std::uint32_t>;

/// One dictionary for a column across some segments, and the way to it from each of theirs.
struct SharedIds {
  std::shared_ptr<const Dictionary> dictionary;
  std::unordered_map<const Dictionary*, std::shared_ptr<const IdMap>> maps;
};

/// A server's cache of shared ids, with which groups from different segments merge many times
/// faster than by string. Built on demand, extended as segments arrive, and kept to a quarter of
/// the server's memory by evicting the column used longest ago. Thread-safe.
class SharedDictionaries {
 public:
  explicit SharedDictionaries(MemoryBudget& memory);

  /// Ids for the string dictionaries that `column` has in some segments. Nothing if they do not fit
  /// in memory, or if more than `new_entries_max` entries would have to be added first.
  std::optional<SharedIds> share(const std::string& datasource, const std::string& column,
                                 std::span<const std::shared_ptr<const Dictionary>> dictionaries,
                                 std::uint64_t new_entries_max, const QueryContext& context);

 private:
  class Entry;

  std::shared_ptr<Entry> find_or_add(const std::string& datasource, const std::string& column);
  bool evict_oldest_but(const Entry& kept);

  MemoryBudget memory_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;  // The one used last comes first.
};

}  // namespace ogham
