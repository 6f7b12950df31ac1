#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "vector/string_heap.h"
#include "vector/vector.h"

namespace ogham {

/// Collects rows one by one, copying their text. Where the number of rows is known and speed
/// matters, fill Vector::flat instead.
class VectorBuilder {
 public:
  explicit VectorBuilder(Type type);

  std::size_t size() const;
  std::size_t memory_bytes() const;

  /// The argument must be of the type's storage.
  void append(std::int64_t value);
  void append(double value);
  void append(std::string_view value);
  void append_null();
  void append_value(const Value& value);
  /// Every row of a vector of any shape, multi-value ones included.
  void append_rows(const Vector& rows);

  /// Joins the last `count` rows, at least one, into a single multi-value row.
  void join_last(std::size_t count);

  /// A flat vector, or a list if any row has several values. Leaves this builder empty.
  Vector finish();

 private:
  void append_flat(const Vector& rows);
  void extend_offsets_to(std::size_t element);

  Type type_;
  std::vector<std::int64_t> longs_;
  std::vector<double> doubles_;
  std::vector<std::string_view> strings_;
  std::vector<std::uint8_t> nulls_;
  std::vector<std::uint32_t> offsets_;  // Of the rows up to the last that has several values.
  std::shared_ptr<StringHeap> heap_;
};

/// The rows of `pieces`, which may have any shape, in one vector as VectorBuilder::finish gives it.
Vector concatenate(Type type, std::span<const Vector> pieces);

}  // namespace ogham
