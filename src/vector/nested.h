#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// An array or a JSON value is packed into a string of bytes. Equal arrays have equal bytes, and the
// bytes sort as the arrays do, so comparing, grouping, joining, sorting and dictionaries need not
// know about them. docs/segment-format.md gives the bytes.

namespace ogham {

/// How deep arrays and objects may lie within one another.
constexpr std::size_t kNestingMax = 200;

/// A view of one packed value. Reading throws kCorrupt if the bytes are not one.
///
/// The elements of an array type are NULL or of its element type's storage, so only JSON has
/// booleans and objects. JSON that is null as a whole is SQL's NULL, and is not packed.
class Nested {
 public:
  enum class Kind : std::uint8_t { kNull, kBoolean, kLong, kDouble, kString, kArray, kObject };

  /// Goes through the elements of an array, or the keys and values of an object by turns.
  class Iterator {
   public:
    using value_type = Nested;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(std::string_view rest);

    Nested operator*() const { return Nested(rest_.substr(0, size_)); }
    Iterator& operator++() { return *this = Iterator(rest_.substr(size_)); }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return rest_.empty(); }

   private:
    std::string_view rest_;
    std::size_t size_;
  };

  struct Member {
    std::string key;
    std::string_view value;  // Packed.
  };

  /// Null.
  Nested();
  explicit Nested(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes() const { return bytes_; }
  Kind kind() const;
  bool is_null() const { return kind() == Kind::kNull; }
  bool is_array() const { return kind() == Kind::kArray; }
  bool is_object() const { return kind() == Kind::kObject; }

  /// Also of a boolean, as 0 or 1.
  std::int64_t as_long() const;
  double as_double() const;
  std::string as_string() const;

  /// Empty unless this is an array or an object.
  Iterator begin() const;
  static std::default_sentinel_t end() { return {}; }
  std::vector<Nested> items() const;

  /// Of an object, in the order in which they were written.
  std::vector<Member> members() const;
  /// Null if this is no object, or lacks that key.
  Nested find(std::string_view key) const;

  bool operator==(const Nested&) const = default;

 private:
  std::string_view bytes_;
};

/// Packs one value onto the end of a string. Within an object, keys and values come by turns, and
/// no key comes twice.
class NestedWriter {
 public:
  explicit NestedWriter(std::string& bytes) : bytes_(bytes) {}

  void add_null();
  void add_boolean(bool value);
  void add(std::int64_t value);
  void add(double value);
  void add(std::string_view text);
  void add(Nested value) { bytes_.append(value.bytes()); }

  void begin_array();
  void begin_object();
  /// Ends the innermost array or object.
  void end();

 private:
  std::string& bytes_;
};

}  // namespace ogham
