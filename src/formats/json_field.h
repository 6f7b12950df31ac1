#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/fwd.hpp>

#include "base/error.h"
#include "base/time.h"

namespace ogham {

/// Throws kInvalidInput: "<what> is not valid JSON: <cause>."
boost::json::value parse_json(std::string_view text, std::string_view what);

/// A value within a user's JSON request or spec, which must outlive it. Every error names the
/// value's path. A field that is absent reads as null, and so does any field of null.
class JsonField {
 public:
  JsonField(const boost::json::value* value, std::string path);

  bool is_null() const { return value_ == nullptr; }
  bool is_text() const;
  bool is_number() const;
  bool is_list() const;
  bool is_object() const;

  /// Compact JSON, whatever this is.
  std::string json_text() const;

  /// Throws kInvalidInput if this is neither an object nor null.
  JsonField operator[](std::string_view field) const;
  /// Throws kInvalidInput if this is null.
  JsonField required() const;

  // Each of these throws kInvalidInput for a value of another type, null included unless there is
  // a fallback. Like Druid, they take a number or a boolean in quotation marks.
  std::string text() const;
  std::string text_or(std::string_view fallback) const;
  /// As text(), but the error does not show the value.
  std::string secret_text() const;
  /// Also takes a number or a boolean, as its JSON.
  std::string scalar_text() const;
  bool flag() const;
  bool flag_or(bool fallback) const;
  std::int64_t integer(std::int64_t min = std::numeric_limits<std::int64_t>::min()) const;
  std::int64_t integer_or(std::int64_t fallback, std::int64_t min) const;
  double number() const;
  /// From ISO 8601, in UTC unless it has an offset.
  Millis time() const;
  /// None for null.
  std::vector<JsonField> items() const;
  std::vector<std::string> texts() const;
  /// Of an object; none for null.
  std::vector<std::string> field_names() const;

  /// Throws kInvalidInput: "<path> <complaint>."
  [[noreturn]] void invalid(std::string_view complaint) const;
  /// Throws kInvalidInput: "<path> must be <expected>, but is <this>."
  [[noreturn]] void reject(std::string_view expected) const;
  /// Throws kUnsupported for this text, listing what is `supported`.
  [[noreturn]] void unsupported(std::string_view supported) const;
  /// Throws kUnsupported if any of these fields asks for something: that is, if it holds anything
  /// but null, false, an empty list, or an object of those.
  void refuse(std::initializer_list<std::string_view> fields) const;

  /// What `parse` makes of this text. An Error from it is given the path.
  template <typename Parse>
  auto parsed(const Parse& parse) const {
    const std::string given = text();
    try {
      return parse(given);
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}", path_, error.what());
    }
  }

 private:
  const boost::json::value* value_;
  std::string path_;
};

}  // namespace ogham
