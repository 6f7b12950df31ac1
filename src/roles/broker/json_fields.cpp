#include "roles/broker/json_fields.h"

#include <utility>

#include <boost/json/serialize.hpp>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "formats/row_problem.h"

namespace ogham {

namespace json = boost::json;

JsonFields::JsonFields(const json::value& value, std::string path)
    : object_(value.if_object()), path_(std::move(path)) {
  if (object_ != nullptr) return;
  fail(ErrorKind::kInvalidInput, "{} must be a JSON object.", path_.empty() ? "The body" : path_);
}

const json::value* JsonFields::find(std::string_view name) const {
  const json::value* value = object_->if_contains(name);
  return value == nullptr || value->is_null() ? nullptr : value;
}

std::optional<std::string> JsonFields::text(std::string_view name) const {
  const json::value* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (value->is_structured()) reject(name, "a single value");
  if (value->is_double()) return format_double(value->get_double());
  return value->is_string() ? std::string(value->get_string()) : json::serialize(*value);
}

std::optional<bool> JsonFields::boolean(std::string_view name) const {
  const std::optional<std::string> written = text(name);
  if (!written) return std::nullopt;
  if (equal_ignoring_case(*written, "true")) return true;
  if (equal_ignoring_case(*written, "false")) return false;
  reject(name, "true or false");
}

std::optional<std::int64_t> JsonFields::integer(std::string_view name) const {
  const json::value* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (value->is_string()) {
    if (const auto parsed = parse_long(value->get_string())) return parsed;
  } else if (const auto whole = value->try_to_number<std::int64_t>()) {
    return *whole;
  }
  reject(name, "a whole number");
}

std::optional<std::int64_t> JsonFields::count(std::string_view name) const {
  const std::optional<std::int64_t> value = integer(name);
  if (value && *value < 0) reject(name, "0 or more");
  return value;
}

std::optional<double> JsonFields::number(std::string_view name) const {
  const std::optional<std::string> written = text(name);
  if (!written) return std::nullopt;
  if (const auto parsed = parse_double(*written)) return parsed;
  reject(name, "a number");
}

void JsonFields::reject(std::string_view name, std::string_view expected) const {
  const json::value* value = find(name);
  fail(ErrorKind::kInvalidInput, "{}{}{} must be {}, but is {}.", path_, path_.empty() ? "" : ".",
       name, expected, value == nullptr ? "missing" : excerpt(json::serialize(*value)));
}

}  // namespace ogham
