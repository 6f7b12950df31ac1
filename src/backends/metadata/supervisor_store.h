#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/metadata_store.h"

namespace ogham {

struct SupervisorRevision {
  std::string id;
  std::int64_t number = 0;  // From 1.
  Millis made_at = 0;
  std::optional<std::string> spec_json;  // With its secrets. None if it terminates the supervisor.
};

/// Every spec that a supervisor has had. A handle, cheap to make. Thread-safe.
class SupervisorStore {
 public:
  explicit SupervisorStore(MetadataStore& store) : store_(store) {}

  void add_revision(const Epoch& epoch, std::string_view id,
                    const std::optional<std::string>& spec_json);

  /// The last of each supervisor, terminated ones too, in order of id.
  std::vector<SupervisorRevision> latest_revisions();
  /// Of one supervisor or of all, the newest first.
  std::vector<SupervisorRevision> history(std::optional<std::string_view> id = {});
  /// Throws kNotFound.
  std::string spec_json(std::string_view id, std::int64_t revision);

 private:
  std::vector<SupervisorRevision> select(const std::string& condition,
                                         std::initializer_list<SqlValue> values = {});

  MetadataStore& store_;
};

}  // namespace ogham
