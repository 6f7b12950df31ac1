#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "expr/aggregate.h"

// What most aggregates share.

namespace ogham {

/// Throws kInvalidInput unless the call has so many.
void expect_arguments(const AggregateCall& call, std::size_t least, std::size_t most);

/// Throws kInvalidInput unless the call has one argument, which it returns.
Expr& single_argument(AggregateCall& call);

/// Drops constants after the first `arguments`. In Druid they size a buffer, and nothing is cut
/// short here.
void drop_buffer_settings(AggregateCall& call, std::size_t arguments);

/// The values of an argument that are not NULL, each with its group. A multi-value row gives all
/// of its values.
class PresentValues {
 public:
  PresentValues(GroupIds groups, const Vector& argument);
  PresentValues(const PresentValues&) = delete;
  PresentValues& operator=(const PresentValues&) = delete;

  GroupIds groups() const { return groups_; }
  const Vector& vector() const { return values_; }

  template <typename T>
  std::span<const T> values() const {
    return values_.values<T>();
  }

 private:
  GroupIds groups_;
  std::vector<std::uint32_t> group_storage_;
  Vector values_;
};

/// The given groups' entries of `states` as a flat vector.
template <typename T>
Vector gather_states(Type type, std::span<const T> states, Rows groups) {
  Vector result = Vector::flat(type, groups.size());
  const std::span<T> out = result.mutable_values<T>();
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = states[groups[i]];
  return result;
}

/// The same, with NULL for the groups that are not `seen`.
template <typename T>
Vector gather_seen_states(Type type, std::span<const T> states, std::span<const std::uint8_t> seen,
                          Rows groups) {
  Vector result = gather_states(type, states, groups);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (seen[groups[i]] == 0) result.mutable_nulls()[i] = 1;
  }
  return result;
}

}  // namespace ogham
