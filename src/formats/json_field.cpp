#include "formats/json_field.h"

#include <algorithm>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/limits.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "base/time_text.h"
#include "formats/excerpt.h"

namespace ogham {
namespace {

namespace json = boost::json;

bool asks_for_something(const json::value& value) {
  if (value.is_array()) return !value.get_array().empty();
  if (value.is_object()) {
    return std::ranges::any_of(value.get_object(), [](const json::key_value_pair& field) {
      return asks_for_something(field.value());
    });
  }
  return !value.is_null() && value != false;
}

}  // namespace

json::value parse_json(std::string_view text, std::string_view what) {
  boost::system::error_code error;
  json::value value =
      json::parse(text, error, {},
                  {.max_depth = limits().json_depth, .numbers = json::number_precision::precise});
  if (error == json::error::too_deep) {
    fail(ErrorKind::kResourceLimit, "{} nests more than {} deep (limits.json_depth).", what,
         limits().json_depth);
  }
  if (error) fail(ErrorKind::kInvalidInput, "{} is not valid JSON: {}.", what, error.message());
  return value;
}

JsonField::JsonField(const json::value* value, std::string path)
    : value_(value != nullptr && value->is_null() ? nullptr : value), path_(std::move(path)) {}

bool JsonField::is_text() const {
  return !is_null() && value_->is_string();
}

bool JsonField::is_number() const {
  return !is_null() && value_->is_number();
}

bool JsonField::is_list() const {
  return !is_null() && value_->is_array();
}

bool JsonField::is_object() const {
  return !is_null() && value_->is_object();
}

std::string JsonField::json_text() const {
  return is_null() ? "null" : json::serialize(*value_);
}

JsonField JsonField::operator[](std::string_view field) const {
  if (!is_null() && !value_->is_object()) reject("an object");
  return {is_null() ? nullptr : value_->get_object().if_contains(field),
          path_.empty() ? std::string(field) : fmt::format("{}.{}", path_, field)};
}

JsonField JsonField::required() const {
  if (is_null()) invalid("is required");
  return *this;
}

std::string JsonField::text() const {
  if (!required().is_text()) reject("a string");
  return std::string(value_->get_string());
}

std::string JsonField::text_or(std::string_view fallback) const {
  return is_null() ? std::string(fallback) : text();
}

std::string JsonField::secret_text() const {
  if (!is_text()) invalid("must be text");
  return text();
}

std::string JsonField::scalar_text() const {
  if (required().is_text()) return text();
  if (value_->is_structured()) reject("a single value");
  return value_->is_double() ? format_double(value_->get_double()) : json::serialize(*value_);
}

bool JsonField::flag() const {
  const std::string written = ascii_lower(scalar_text());
  if (written != "true" && written != "false") reject("true or false");
  return written == "true";
}

bool JsonField::flag_or(bool fallback) const {
  return is_null() ? fallback : flag();
}

std::int64_t JsonField::integer(std::int64_t min) const {
  boost::system::error_code error;
  const std::optional<std::int64_t> whole =
      required().is_text() ? parse_long(text()) : value_->to_number<std::int64_t>(error);
  if (error || !whole) reject("a whole number");
  if (*whole < min) reject(fmt::format("at least {}", min));
  return *whole;
}

std::int64_t JsonField::integer_or(std::int64_t fallback, std::int64_t min) const {
  return is_null() ? fallback : integer(min);
}

double JsonField::number() const {
  const std::optional<double> real = parse_double(scalar_text());
  if (!real) reject("a number");
  return *real;
}

Millis JsonField::time() const {
  const std::optional<Millis> parsed = parse_iso_time(text());
  if (!parsed) reject("an ISO 8601 time");
  return *parsed;
}

std::vector<JsonField> JsonField::items() const {
  std::vector<JsonField> items;
  if (is_null()) return items;
  if (!value_->is_array()) reject("a list");
  for (const json::value& item : value_->get_array()) {
    items.emplace_back(&item, fmt::format("{}[{}]", path_, items.size()));
  }
  return items;
}

std::vector<std::string> JsonField::texts() const {
  std::vector<std::string> texts;
  for (const JsonField& item : items()) texts.push_back(item.text());
  return texts;
}

std::vector<std::string> JsonField::field_names() const {
  std::vector<std::string> names;
  if (is_null()) return names;
  if (!value_->is_object()) reject("an object");
  for (const json::key_value_pair& field : value_->get_object()) names.emplace_back(field.key());
  return names;
}

void JsonField::invalid(std::string_view complaint) const {
  fail(ErrorKind::kInvalidInput, "{} {}.", path_.empty() ? "The body" : path_, complaint);
}

void JsonField::reject(std::string_view expected) const {
  invalid(fmt::format("must be {}, but is {}", expected,
                      is_null() ? "missing" : excerpt(json::serialize(*value_))));
}

void JsonField::unsupported(std::string_view supported) const {
  fail(ErrorKind::kUnsupported, "{} is \"{}\", which Ogham does not support. Use {}.", path_,
       excerpt(text()), supported);
}

void JsonField::refuse(std::initializer_list<std::string_view> fields) const {
  for (const std::string_view name : fields) {
    const JsonField field = (*this)[name];
    if (field.is_null() || !asks_for_something(*field.value_)) continue;
    fail(ErrorKind::kUnsupported, "Ogham does not support {}. Leave it out of the spec.",
         field.path_);
  }
}

}  // namespace ogham
