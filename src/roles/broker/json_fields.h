#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

namespace ogham {

/// Reads the fields of an object in a query. A field that is absent or null is empty. Numbers and
/// booleans may come as strings, as Druid's clients send them; any other mismatch throws
/// kInvalidInput naming the field.
class JsonFields {
 public:
  /// `value` outlives this. `path` is its place in the request, such as "context", or empty.
  JsonFields(const boost::json::value& value, std::string path);

  const boost::json::value* find(std::string_view name) const;

  /// Also takes a number or a boolean, as its JSON.
  std::optional<std::string> text(std::string_view name) const;
  std::optional<bool> boolean(std::string_view name) const;
  std::optional<std::int64_t> integer(std::string_view name) const;
  /// An integer that is not negative.
  std::optional<std::int64_t> count(std::string_view name) const;
  std::optional<double> number(std::string_view name) const;

  /// Throws: "<path>.<name> must be <expected>".
  [[noreturn]] void reject(std::string_view name, std::string_view expected) const;

 private:
  const boost::json::object* object_;
  std::string path_;
};

}  // namespace ogham
