#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expr/lookup.h"

namespace ogham {

/// A lookup that a fragment may apply. Its rows come along only if the server has asked for them.
struct SentLookup {
  std::string digest;
  std::optional<Batch> rows;
};

/// A data server's answer to a call whose lookups it does not all have.
struct LookupsLacking {
  std::vector<std::string> digests;
};

/// Keeps the lookups that Brokers have sent to this process, so that each travels once. When they
/// outgrow their room, those used longest ago go. Thread-safe.
class LookupShelf {
 public:
  struct Taken {
    std::vector<std::shared_ptr<const Lookup>> held;
    LookupsLacking lacking;
  };

  explicit LookupShelf(std::size_t bytes_max) : bytes_max_(bytes_max) {}

  Taken take(std::span<const SentLookup> wanted);

 private:
  void keep(std::span<const std::shared_ptr<const Lookup>> used);

  std::size_t bytes_max_;
  std::mutex mutex_;
  std::list<std::shared_ptr<const Lookup>> kept_;  // The last used first.
};

}  // namespace ogham
