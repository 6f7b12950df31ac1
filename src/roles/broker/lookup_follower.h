#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/lookup_store.h"
#include "expr/lookup.h"
#include "protocol/lookup_notices.h"
#include "roles/duty.h"

namespace ogham {

/// Every lookup as of one revision. Immutable, so a query that holds it never mixes versions.
struct LookupSet {
  struct Entry {
    std::string version;
    std::shared_ptr<const Lookup> lookup;
  };

  LookupRevision revision = 0;
  std::map<std::string, Entry, std::less<>> by_name;
};

/// One query's lookups. For one thread.
class PinnedLookups {
 public:
  explicit PinnedLookups(std::shared_ptr<const LookupSet> set) : set_(std::move(set)) {}

  /// Null if there is none.
  std::shared_ptr<const Lookup> find(std::string_view name);
  std::vector<std::string> names() const;

  /// Those that have been found, which the query's fragments may therefore apply.
  const std::vector<std::shared_ptr<const Lookup>>& found() const { return found_; }

 private:
  std::shared_ptr<const LookupSet> set_;
  std::vector<std::shared_ptr<const Lookup>> found_;
};

/// Keeps a Broker's lookups as the metadata store has them. It is up to date by the end of
/// construction, or throws kUnavailable. Thread-safe.
class LookupFollower {
 public:
  LookupFollower(std::string address, MetadataStore& metadata, Notices notices);
  ~LookupFollower();

  std::shared_ptr<const LookupSet> current() const;

 private:
  void run_round();

  std::string address_;
  LookupStore store_;
  NoticeFolder<LookupProgress> progress_;
  mutable std::mutex mutex_;
  std::shared_ptr<const LookupSet> current_ = std::make_shared<const LookupSet>();
  Duty duty_;
};

}  // namespace ogham
