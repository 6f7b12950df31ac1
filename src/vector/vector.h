#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "vector/rows.h"
#include "vector/type.h"

namespace ogham {

class Dictionary;

/// One column's values for some rows. Copies share their buffers, so a vector is filled by whoever
/// makes it and never changed afterwards; any number of threads may then read it.
class Vector {
 public:
  enum class Shape : std::uint8_t {
    kFlat,        // values<T>() and nulls() have an entry for each row.
    kConstant,    // values<T>() and nulls() have one entry, which stands for every row.
    kDictionary,  // ids() index dictionary(). NULL is an entry like any other.
    kList,        // Row r has elements() from offsets()[r] up to offsets()[r + 1].
  };

  Vector() = default;

  /// The caller must set every value, those of NULL rows too: to any number, or any valid view.
  static Vector flat(Type type, std::size_t size);
  static Vector constant(Type type, const Value& value, std::size_t size);
  /// The caller must set every id.
  static Vector encoded(std::shared_ptr<const Dictionary> dictionary, std::size_t size);
  /// `offsets` has one entry more than there are rows, from 0 up to the number of elements.
  /// With the elements' own type it is a multi-value column, whose rows each hold at least one
  /// element: a row without values holds one NULL. With their array type it is an aggregate's state
  /// or an array taken apart. A column of arrays is never a list: see vector/nested.h.
  static Vector list(Type type, std::span<const std::uint32_t> offsets, Vector elements);

  Type type() const { return type_; }
  Shape shape() const { return shape_; }
  std::size_t size() const { return size_; }
  bool is_multi_value() const { return shape_ == Shape::kList && type_.array_depth == 0; }

  /// T is the storage type: std::int64_t, double or std::string_view.
  template <typename T>
  std::span<const T> values() const {
    return {static_cast<const T*>(data_.get()), entries()};
  }
  template <typename T>
  std::span<T> mutable_values() {
    return {static_cast<T*>(data_.get()), entries()};
  }

  /// 1 for NULL and 0 otherwise. Empty when no row is NULL.
  std::span<const std::uint8_t> nulls() const { return {nulls_.get(), nulls_ ? entries() : 0}; }
  /// All 0 on first use.
  std::span<std::uint8_t> mutable_nulls();

  std::span<const std::uint32_t> ids() const { return values<std::uint32_t>(); }
  std::span<std::uint32_t> mutable_ids() { return mutable_values<std::uint32_t>(); }
  const std::shared_ptr<const Dictionary>& dictionary() const { return dictionary_; }

  std::span<const std::uint32_t> offsets() const {
    return {static_cast<const std::uint32_t*>(data_.get()), size_ + 1};
  }
  const Vector& elements() const { return *elements_; }

  /// Keeps alive whatever holds this vector's strings, usually a StringHeap.
  void retain(std::shared_ptr<const void> owner);
  /// For a vector whose strings point into those of `other`.
  void retain_strings_of(const Vector& other) { retain(other.string_owner_); }

  /// The same values as a flat vector; a list stays a list, of flat elements.
  Vector flatten() const;
  /// The given rows, which may repeat and come in any order, in the same shape.
  Vector take(Rows rows) const;
  /// The same bits under another type with the same storage. Not for a dictionary vector.
  Vector with_type(Type type) const;
  /// The same ids into another dictionary.
  Vector with_dictionary(std::shared_ptr<const Dictionary> dictionary) const;

  /// Slow: for constants, tests and messages. Not for a list.
  Value value_at(std::size_t row) const;

  /// About what keeping these rows costs, their text included.
  std::size_t memory_bytes() const;

 private:
  std::size_t entries() const { return shape_ == Shape::kConstant ? 1 : size_; }
  Vector view_of(Rows range) const;
  Vector take_from_list(Rows rows) const;

  Type type_;
  Shape shape_ = Shape::kFlat;
  std::size_t size_ = 0;
  std::shared_ptr<void> data_;
  std::shared_ptr<std::uint8_t[]> nulls_;
  std::shared_ptr<const Dictionary> dictionary_;
  std::shared_ptr<const Vector> elements_;
  std::shared_ptr<const void> string_owner_;
};

/// Whether a row of a flat or constant vector is NULL.
inline bool is_null_at(const Vector& vector, std::size_t row) {
  return !vector.nulls().empty() &&
         vector.nulls()[vector.shape() == Vector::Shape::kConstant ? 0 : row] != 0;
}

}  // namespace ogham
