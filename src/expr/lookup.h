#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "expr/expr.h"
#include "vector/batch.h"
#include "vector/string_interner.h"

namespace ogham {

/// Keys and their values, which may be NULL. Of equal keys the last counts.
using LookupEntries = std::vector<std::pair<std::string, std::optional<std::string>>>;

/// One version of a map from text to text. Immutable and thread-safe.
///
/// Expressions name it by a digest of its contents. So they stay small, and neither a query nor a
/// cached result can take one version for another. They can be evaluated only while something in
/// the process holds it.
class Lookup {
 public:
  static std::shared_ptr<const Lookup> make(LookupEntries entries);
  /// From the rows() of one in another process.
  static std::shared_ptr<const Lookup> make(Batch rows);
  /// Null if nothing in this process holds it.
  static std::shared_ptr<const Lookup> find(std::string_view digest);

  const std::string& digest() const { return digest_; }
  /// Keys and values, in order of key.
  const Batch& rows() const { return rows_; }
  std::size_t memory_bytes() const { return memory_bytes_; }

  /// The value for each row of a flat or constant vector; NULL where there is none.
  Vector apply(const Vector& keys) const;

 private:
  Lookup(Batch rows, std::string digest);

  Batch rows_;
  std::string digest_;
  StringInterner keys_;
  Vector values_;  // By key's number, and then a NULL.
  std::size_t memory_bytes_ = 0;
};

/// The lookups that a query or a task may name. Each keeps its version, and stays held, for as
/// long as this object lives. By default there are none.
class Lookups {
 public:
  virtual ~Lookups() = default;

  /// Null if there is none of that name.
  virtual std::shared_ptr<const Lookup> find_lookup(std::string_view /*name*/) const {
    return nullptr;
  }
  virtual std::vector<std::string> lookup_names() const { return {}; }

  /// Throws kInvalidInput if there is none.
  std::shared_ptr<const Lookup> get_lookup(std::string_view name) const;
};

/// The value for `key`, which is cast to text; NULL if it is NULL or has none. `lookups` must
/// outlive the expression's use. Throws kInvalidInput if there is no such lookup.
Expr apply_lookup(const Lookups& lookups, std::string_view name, Expr key);

/// The same with a map that a query spells out, which the expression carries.
Expr apply_map(LookupEntries entries, Expr key);

/// A call of LOOKUP(key, name[, default]), from either language. Throws kInvalidInput.
Expr resolve_lookup(const Lookups& lookups, std::vector<Expr> args);

}  // namespace ogham
