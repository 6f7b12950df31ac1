#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "segment/packed_ints.h"
#include "vector/dictionary.h"
#include "vector/vector.h"

namespace ogham {

/// A string column's distinct values in byte order, after NULL as id 0 if any row is NULL. Here
/// every column whose type is stored as bytes counts as a string column.
class StringDictionary : public Dictionary {
 public:
  bool has_distinct_entries() const final { return true; }
  bool is_sorted() const final { return true; }

  virtual bool has_null() const = 0;
  /// The first id whose string is at least `text`, or size(). Never the id of NULL.
  virtual std::uint32_t lower_bound(std::string_view text) const = 0;
};

/// For each id of a string column, the rows that hold it. Thread-safe.
class BitmapIndex {
 public:
  virtual ~BitmapIndex() = default;

  /// The row counts of the ids from `first_id` up to `end_id`, added up. Takes constant time.
  virtual std::uint64_t count_rows(std::uint32_t first_id, std::uint32_t end_id) const = 0;

  /// Whether the rows of `id` are written down. Those of a very common value are not, because
  /// scanning the ids finds them faster.
  virtual bool is_stored(std::uint32_t id) const = 0;

  /// Sets bit r of `bits`, which spans the segment, for each row r that holds `id`, stored or not.
  virtual void add_rows(std::uint32_t id, std::span<std::uint64_t> bits) const = 0;
};

/// One column of a segment. Thread-safe. Each part of it is verified when first asked for, so any
/// call may throw kCorrupt. Pointers and spans live as long as the segment; vectors and the
/// dictionary keep alive what they need.
class Column {
 public:
  virtual ~Column() = default;

  virtual Type type() const = 0;
  virtual bool is_multi_value() const = 0;

  /// The values at `rows`, which must not descend: flat for numbers, and for strings a dictionary
  /// vector, or a list of one if the column is multi-value.
  virtual Vector read(Rows rows) const = 0;

  /// The integer stored for each row: the value of a LONG or TIMESTAMP, or the id of a string.
  /// Null for FLOAT, DOUBLE and multi-value columns.
  virtual const PackedInts* packed() const = 0;

  /// For a FLOAT or DOUBLE stored as decimals: integers in the order of the values. Else null.
  virtual const PackedInts* scaled() const { return nullptr; }
  /// The value that an integer within the bounds of scaled() stands for.
  virtual double unscale(std::int64_t /*scaled*/) const { return 0; }

  /// For numbers: bit r is set if row r is NULL, and its stored value then means nothing. Empty if
  /// no row is NULL, and for strings.
  virtual std::span<const std::uint64_t> null_bits() const = 0;

  /// Null unless this is a string column. Always the same object, which read() also uses.
  virtual std::shared_ptr<const StringDictionary> dictionary() const = 0;

  /// Null unless this is a string column that was given an index.
  virtual const BitmapIndex* index() const = 0;

  /// For JSON: whether a path that could have a column, but has none, is NULL in every row.
  virtual bool has_all_paths() const { return false; }
};

}  // namespace ogham
