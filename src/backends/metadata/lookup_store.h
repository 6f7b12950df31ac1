#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/metadata_store.h"

namespace ogham {

/// Counts the changes to all lookups, from 1.
using LookupRevision = std::int64_t;

struct LookupRecord {
  std::string tier;
  std::string name;
  std::string version;  // The user's, which ascends as text.
  LookupRevision changed_in = 0;
  std::string spec_json;  // Empty where it was not asked for.
};

struct LookupListing {
  std::vector<LookupRecord> lookups;  // In order of tier and name.
  LookupRevision latest = 0;
};

/// The lookups' specs. A handle, cheap to make. Thread-safe.
class LookupStore {
 public:
  explicit LookupStore(MetadataStore& store) : store_(store) {}

  /// Saves all or none. Throws kInvalidInput if one would replace another spec of a version that
  /// is not lower.
  LookupRevision save(const Epoch& epoch, std::span<const LookupRecord> lookups);
  /// One lookup, or a whole tier. Empty if there was nothing to remove.
  std::optional<LookupRevision> remove(const Epoch& epoch, std::string_view tier,
                                       std::optional<std::string_view> name);

  /// All of them, but with the specs only of those that changed after `known`.
  LookupListing list(std::optional<LookupRevision> known = {});
  std::optional<LookupRecord> find(std::string_view tier, std::string_view name);

 private:
  friend class BackupStore;

  /// Needs a transaction.
  void replace(const LookupRecord& lookup, LookupRevision revision);
  /// Needs a transaction.
  std::optional<LookupRecord> select(std::string_view tier, std::string_view name);

  MetadataStore& store_;
};

}  // namespace ogham
