#pragma once

#include <cstddef>
#include <memory>

#include "vector/rows.h"
#include "vector/vector.h"

namespace ogham {

/// The values that ids stand for. Immutable and thread-safe. Ids never leave the process.
class Dictionary {
 public:
  virtual ~Dictionary() = default;

  virtual Type type() const = 0;
  virtual std::size_t size() const = 0;

  /// Whether different ids always stand for different values. NULL can then only be id 0.
  virtual bool has_distinct_entries() const = 0;

  /// Whether, besides, ids are in the order of their values.
  virtual bool is_sorted() const { return false; }

  /// The entries at `ids`, in any order, as a flat vector that keeps its own strings alive.
  virtual Vector decode(Rows ids) const = 0;
};

/// A dictionary whose entries are the rows of a flat vector, and may repeat.
std::shared_ptr<const Dictionary> make_dictionary(Vector entries);

bool starts_with_null(const Dictionary& dictionary);

}  // namespace ogham
