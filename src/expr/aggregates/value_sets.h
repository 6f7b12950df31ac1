#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "expr/aggregate.h"

namespace ogham {

/// For each group, a set of values other than NULL. There are several ways to hold them, from the
/// fastest, which takes only ids of one dictionary, to the one that takes anything.
class ValueSets {
 public:
  virtual ~ValueSets() = default;

  /// Whether this way can hold `values`, which is not a list, for that many groups.
  virtual bool suits(const Vector& values, std::size_t groups) const = 0;

  virtual void add(GroupIds groups, const Vector& values) = 0;

  virtual std::size_t count(std::uint32_t group) = 0;
  /// The members of the given groups, one group after another.
  virtual Vector members(Rows groups) = 0;

  virtual std::size_t memory_bytes() const = 0;
};

/// Empty sets, held in the fastest way that suits `values`.
std::unique_ptr<ValueSets> make_value_sets(const Vector& values, std::size_t groups);
/// Empty sets that take anything of this type.
std::unique_ptr<ValueSets> make_general_value_sets(Type type);

}  // namespace ogham
