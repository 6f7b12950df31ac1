#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expr.h"
#include "vector/vector.h"

namespace ogham {

/// One aggregate of a query or a rollup. A plain value.
struct AggregateCall {
  std::string function;
  Type type;
  std::vector<Expr> args;  // None for COUNT(*).
  bool distinct = false;
  std::optional<Expr> filter;

  bool operator==(const AggregateCall&) const = default;
};

/// What to evaluate for a call: its arguments, and then its filter, if it has one.
std::vector<Expr> inputs_of(const AggregateCall& call);

/// The group of each row of a batch.
struct GroupIds {
  std::span<const std::uint32_t> ids;  // Empty when every row is in group `only`.
  std::uint32_t only = 0;
  std::size_t rows = 0;

  static GroupIds each(std::span<const std::uint32_t> ids) {
    return {.ids = ids, .rows = ids.size()};
  }
  static GroupIds all(std::uint32_t group, std::size_t rows) {
    return {.only = group, .rows = rows};
  }

  std::uint32_t operator[](std::size_t row) const { return ids.empty() ? only : ids[row]; }

  /// The groups of the given rows, which `storage` holds afterwards.
  GroupIds take(std::vector<std::uint32_t> taken, std::vector<std::uint32_t>& storage) const;
};

/// The running state of one aggregate for groups numbered from 0. For one thread at a time.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Adds empty groups until there are `groups`.
  virtual void resize(std::size_t groups) = 0;

  /// Adds rows. The arguments may have any shape; the caller has applied the call's filter.
  virtual void update(GroupIds groups, std::span<const Vector> args) = 0;

  /// The states of the given groups, as state_columns() vectors that merge() takes.
  virtual std::vector<Vector> states(Rows groups) = 0;
  virtual void merge(GroupIds groups, std::span<const Vector> states) = 0;
  virtual std::size_t state_columns() const = 0;

  /// The aggregate's value for the given groups.
  virtual Vector finish(Rows groups) = 0;

  virtual std::size_t memory_bytes() const = 0;
};

/// The registry's entry for an aggregate.
struct AggregateFunction {
  std::string_view name;  // In lower case; SQL uses the same name in any case.
  std::string_view doc;
  /// Checks and converts the call's arguments and sets its type. Throws kInvalidInput.
  void (*resolve)(AggregateCall& call);
  std::unique_ptr<Accumulator> (*make)(const AggregateCall& call);
};

/// count, sum, min, max, avg and so on.
std::span<const AggregateFunction> aggregate_functions();
/// Null if there is none of that lower-case name.
const AggregateFunction* find_aggregate(std::string_view name);

/// A typed call of an aggregate that exists. Throws kInvalidInput if the arguments do not suit it.
AggregateCall resolve_aggregate(std::string_view name, std::vector<Expr> args,
                                bool distinct = false);

std::unique_ptr<Accumulator> make_accumulator(const AggregateCall& call);

/// For EXPLAIN. `names` are those of the input columns.
std::string describe(const AggregateCall& call, std::span<const std::string> names);

}  // namespace ogham
