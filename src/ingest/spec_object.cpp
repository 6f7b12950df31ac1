#include "ingest/spec_object.h"

#include <algorithm>
#include <utility>

#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/number_text.h"
#include "formats/row_problem.h"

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

SpecObject::SpecObject(const json::value* value, std::string path)
    : value_(value != nullptr && value->is_null() ? nullptr : value), path_(std::move(path)) {}

bool SpecObject::is_text() const {
  return !is_null() && value_->is_string();
}

SpecObject SpecObject::operator[](std::string_view field) const {
  if (!is_null() && !value_->is_object()) invalid("must be an object");
  return {is_null() ? nullptr : value_->get_object().if_contains(field),
          path_.empty() ? std::string(field) : fmt::format("{}.{}", path_, field)};
}

SpecObject SpecObject::required() const {
  if (is_null()) invalid("is required");
  return *this;
}

std::string SpecObject::text() const {
  if (!required().is_text()) invalid("must be a string");
  return std::string(value_->get_string());
}

std::string SpecObject::text_or(std::string_view fallback) const {
  return is_null() ? std::string(fallback) : text();
}

bool SpecObject::flag_or(bool fallback) const {
  if (is_null()) return fallback;
  if (value_->is_bool()) return value_->get_bool();
  if (*value_ != "true" && *value_ != "false") invalid("must be true or false");
  return *value_ == "true";
}

std::int64_t SpecObject::integer_or(std::int64_t fallback, std::int64_t min) const {
  if (is_null()) return fallback;
  boost::system::error_code error;
  const std::optional<std::int64_t> number =
      is_text() ? parse_long(text()) : value_->to_number<std::int64_t>(error);
  if (error || !number || *number < min)
    invalid(fmt::format("must be a whole number, at least {}", min));
  return *number;
}

std::vector<SpecObject> SpecObject::items() const {
  std::vector<SpecObject> items;
  if (is_null()) return items;
  if (!value_->is_array()) invalid("must be a list");
  for (const json::value& item : value_->get_array()) {
    items.emplace_back(&item, fmt::format("{}[{}]", path_, items.size()));
  }
  return items;
}

std::vector<std::string> SpecObject::texts() const {
  std::vector<std::string> texts;
  for (const SpecObject& item : items()) texts.push_back(item.text());
  return texts;
}

void SpecObject::invalid(std::string_view complaint) const {
  fail(ErrorKind::kInvalidInput, "{} {}.", path_.empty() ? "The spec" : path_, complaint);
}

void SpecObject::unsupported(std::string_view supported) const {
  fail(ErrorKind::kUnsupported, "{} is \"{}\", which Ogham does not support. Use {}.", path_,
       excerpt(text()), supported);
}

void SpecObject::refuse(std::initializer_list<std::string_view> fields) const {
  for (const std::string_view name : fields) {
    const SpecObject field = (*this)[name];
    if (field.is_null() || !asks_for_something(*field.value_)) continue;
    fail(ErrorKind::kUnsupported, "Ogham does not support {}. Leave it out of the spec.",
         field.path_);
  }
}

}  // namespace ogham
