#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "exec/group/key_domain.h"
#include "exec/query_context.h"
#include "vector/batch.h"

namespace ogham {

constexpr std::uint64_t kUnpartitionedGroupsMax = 50'000;

/// Rows in order of their partition.
struct Partitioned {
  Batch rows;
  std::vector<std::uint32_t> ends;  // By partition.

  Batch rows_of(std::size_t partition) const;
};

/// Divides groups into partitions that each fit the processor's cache: by range if the only key is
/// ids or integers with few gaps, and otherwise by hash. Thread-safe.
class Partitioner {
 public:
  Partitioner(std::vector<KeyDomain> domains, std::uint64_t expected_groups,
              const QueryContext& context);

  std::size_t size() const { return size_; }
  std::vector<KeyDomain> domains_of(std::size_t partition) const;

  /// The keys are the first columns, and are not lists.
  Partitioned divide(Batch batch) const;

 private:
  std::vector<std::uint8_t> choose(const Batch& batch) const;

  std::vector<KeyDomain> domains_;
  std::size_t size_;
  std::optional<int> shift_;  // A key's distance from the least, shifted by this, is its partition.
};

}  // namespace ogham
