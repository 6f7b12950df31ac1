#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "formats/record_block.h"
#include "native/scope.h"
#include "vector/vector.h"

namespace ogham {

class JsonField;

/// Some rows of a block, each with its time.
struct BlockRows {
  RecordBlock& block;
  std::span<const std::uint32_t> rows;
  std::span<const Millis> times;
};

/// An expression or a filter over the fields of records. Immutable and thread-safe.
///
/// Fields have no declared types, so it is bound afresh for each combination of types that the
/// records have. A row's result therefore never depends on the rows around it.
class Formula {
 public:
  using Bind = std::function<Expr(const native::Scope& scope)>;
  using LookUp = decltype(native::Scope::look_up);

  struct Surroundings {
    /// Whether a list in that field is a multi-value string. If unset, all are arrays.
    std::function<bool(std::string_view field)> is_multi_value;
    LookUp look_up;  // If unset, lookups are refused.
  };

  /// Places count within BlockRows::rows.
  using Places = std::span<const std::uint32_t>;
  /// Takes the results for some rows. If it throws, it must have changed nothing.
  using Take = std::function<void(Places places, const Vector& results)>;
  using OnError = std::function<void(std::uint32_t place, std::string_view cause)>;

  /// Throws what `bind` throws when every field is NULL.
  explicit Formula(Bind bind, const Surroundings& surroundings = {});

  /// It takes every list as an array.
  static Formula of_expression(const JsonField& given, const Surroundings& surroundings);
  static Formula of_filter(const JsonField& given, const Surroundings& surroundings);

  /// Those that it reads, but for kTimeColumn.
  const std::vector<std::string>& fields() const { return fields_; }

  /// Each row goes either to `take` or to `on_error`.
  void evaluate(const BlockRows& input, const Take& take, const OnError& on_error) const;

  /// A cell for every row of the block; NULL for those that are not given, or that fail.
  std::vector<Cell> cells(const BlockRows& input, const OnError& on_error) const;

  /// The places of the rows for which this condition is TRUE, in order.
  std::vector<std::uint32_t> select(const BlockRows& input, const OnError& on_error) const;

 private:
  class Evaluation;

  Bind bind_;
  LookUp look_up_;
  std::vector<std::string> fields_;
  std::set<std::string> multi_value_fields_;
};

}  // namespace ogham
