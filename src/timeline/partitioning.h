#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "vector/type.h"

// Which of a chunk's rows a segment may hold, when their dimensions decide that.

namespace ogham {

/// The values of a row's partition dimensions, in their order.
using PartitionKey = std::vector<Value>;

/// The rows whose hash, modulo `buckets`, is `bucket`.
struct HashBucket {
  std::uint32_t bucket = 0;
  std::uint32_t buckets = 1;

  bool operator==(const HashBucket&) const = default;
};

/// The rows whose keys lie from `start` up to, and not including, `end`. Empty means unbounded.
struct KeyRange {
  PartitionKey start;
  PartitionKey end;

  bool operator==(const KeyRange&) const = default;
};

/// A plain value. It is apart from the partition's number: an empty bucket has no segment, and a
/// large one may have several.
struct Partitioning {
  /// With the types that the segment stores. None for a hash of the time and every dimension.
  std::vector<Field> dimensions;
  std::variant<HashBucket, KeyRange> share;
  /// Some row has several values in one of the dimensions, so no single value says where it is.
  bool multi_value = false;

  bool operator==(const Partitioning&) const = default;
};

/// As compare_values, with NULL first. Values that are not NULL must be of one type.
int compare_key_values(const Value& a, const Value& b);
/// By the first values that differ. The keys have one length.
int compare_keys(const PartitionKey& a, const PartitionKey& b);

/// The name under which the hash below is stored.
constexpr std::string_view kPartitionFunction = "xxh3_64_sum";

/// What one dimension adds to the hash of a row, which is the wrapping sum of these terms. NULL
/// adds nothing, so neither the order of columns nor their absence matters. Stored segments depend
/// on every bit of this: it can never change.
class DimensionHash {
 public:
  explicit DimensionHash(std::string_view name);

  std::uint64_t term(std::int64_t value) const;
  std::uint64_t term(double value) const;
  std::uint64_t term(std::string_view value) const;
  std::uint64_t term_of_value(const Value& value) const;

  /// The term of a multi-value cell, from those of its values. There is at least one.
  static std::uint64_t join(std::span<const std::uint64_t> terms);

 private:
  std::uint64_t name_hash_;
};

}  // namespace ogham
