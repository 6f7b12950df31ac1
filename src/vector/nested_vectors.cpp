#include "vector/nested_vectors.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <ranges>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "base/number_text.h"
#include "vector/scalar_casts.h"

namespace ogham {
namespace {

using Kind = Nested::Kind;

template <typename T>
Value value_of(const std::optional<T>& maybe) {
  return maybe ? Value(*maybe) : Value();
}

Value truth_of(bool holds) {
  return std::int64_t{holds ? 1 : 0};
}

Value convert_long(std::int64_t whole, Type type) {
  if (type == kStringType) return std::to_string(whole);
  if (type == kBooleanType) return truth_of(whole != 0);
  if (type == kFloatType) return double{static_cast<float>(whole)};
  return type == kDoubleType ? Value(static_cast<double>(whole)) : Value(whole);
}

Value convert_double(double number, Type type) {
  if (type == kStringType) return format_double(number);
  if (type == kBooleanType) return truth_of(number != 0);
  if (type == kFloatType) return round_to_float(number);
  return type == kDoubleType ? Value(number) : value_of(truncate_to_long(number));
}

Value convert_string(std::string text, Type type) {
  if (type == kStringType) return text;
  if (type == kBooleanType) return value_of(parse_boolean(text).transform(truth_of));
  if (type == kFloatType) return value_of(parse_double(text).transform(round_to_float));
  if (type == kDoubleType) return value_of(parse_double(text));
  return type == kLongType ? value_of(truncate_to_long(text)) : Value();
}

Value convert_to_scalar(Nested value, Type type) {
  if (value.is_array()) {
    const std::vector<Nested> items = value.items();
    value = items.size() == 1 ? items[0] : Nested();
  }
  switch (type == kNullType ? Kind::kNull : value.kind()) {
    case Kind::kBoolean:
    case Kind::kLong:
      return convert_long(value.as_long(), type);
    case Kind::kDouble:
      return convert_double(value.as_double(), type);
    case Kind::kString:
      return convert_string(value.as_string(), type);
    default:
      return {};
  }
}

void pack_value(const Value& value, NestedWriter& writer) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    writer.add(*whole);
  } else if (const auto* number = std::get_if<double>(&value)) {
    writer.add(*number);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    writer.add(std::string_view(*text));
  } else {
    writer.add_null();
  }
}

bool is_composite(Nested value) {
  return value.is_array() || value.is_object();
}

bool fits_array(Nested value, Type type) {
  if (type.kind == TypeKind::kJson) return true;
  return !value.is_object() && (type.array_depth > 1 || std::ranges::none_of(value, is_composite));
}

void pack_converted(Nested value, Type type, NestedWriter& writer) {
  if (value.is_null() || type == kJsonType) {
    writer.add(value);
  } else if (type == kStringType && value.kind() == Kind::kBoolean) {
    writer.add(std::string_view(value.as_long() != 0 ? "true" : "false"));
  } else if (!type.is_array()) {
    pack_value(convert_to_scalar(value, type), writer);
  } else if (!fits_array(value, type)) {
    writer.add_null();
  } else {
    writer.begin_array();
    if (value.is_array()) {
      for (const Nested item : value) pack_converted(item, type.element(), writer);
    } else if (type.element().is_scalar()) {
      pack_value(convert_to_scalar(value, type.element()), writer);
    } else {
      pack_converted(value, type.element(), writer);
    }
    writer.end();
  }
}

Nested nested_at(const Vector& flat, std::size_t row) {
  return is_null_at(flat, row) ? Nested() : Nested(flat.values<std::string_view>()[row]);
}

}  // namespace

void pack_row(const Vector& values, std::size_t row, NestedWriter& writer) {
  const std::size_t entry = values.shape() == Vector::Shape::kConstant ? 0 : row;
  if (is_null_at(values, entry)) {
    writer.add_null();
  } else if (values.type().is_nested()) {
    writer.add(Nested(values.values<std::string_view>()[entry]));
  } else {
    with_storage(values.type(), [&]<typename T> { writer.add(values.values<T>()[entry]); });
  }
}

void pack_one_or_several(const Vector& values, std::size_t row, NestedWriter& writer) {
  if (!values.is_multi_value()) {
    pack_row(values, row, writer);
    return;
  }
  const auto items = std::views::iota(values.offsets()[row], values.offsets()[row + 1]);
  if (items.size() != 1) writer.begin_array();
  for (const std::uint32_t item : items) pack_row(values.elements(), item, writer);
  if (items.size() != 1) writer.end();
}

void append_converted(Nested value, Type type, VectorBuilder& builder) {
  if (!type.is_nested()) {
    builder.append_value(convert_to_scalar(value, type));
    return;
  }
  std::string bytes;
  NestedWriter writer(bytes);
  pack_converted(value, type, writer);
  if (Nested(bytes).is_null()) {
    builder.append_null();
  } else {
    builder.append(std::string_view(bytes));
  }
}

Vector pack_arrays(const Vector& list) {
  const Vector elements = list.elements().flatten();
  const std::span<const std::uint32_t> offsets = list.offsets();
  VectorBuilder result(elements.type().array());
  std::string bytes;
  NestedWriter writer(bytes);
  for (std::size_t row = 0; row < list.size(); ++row) {
    bytes.clear();
    writer.begin_array();
    for (std::uint32_t at = offsets[row]; at < offsets[row + 1]; ++at) {
      pack_row(elements, at, writer);
    }
    writer.end();
    result.append(std::string_view(bytes));
  }
  return result.finish();
}

Vector unpack_arrays(const Vector& arrays) {
  const Vector flat = arrays.flatten();
  const Type type = flat.type().element();
  VectorBuilder elements(type);
  std::vector<std::uint32_t> offsets = {0};
  for (std::size_t row = 0; row < flat.size(); ++row) {
    for (const Nested item : nested_at(flat, row)) append_converted(item, type, elements);
    ensure(elements.size() < std::numeric_limits<std::uint32_t>::max(), "a list is too long");
    offsets.push_back(static_cast<std::uint32_t>(elements.size()));
  }
  return Vector::list(flat.type(), offsets, elements.finish());
}

Type type_of(Nested value) {
  switch (value.kind()) {
    case Kind::kNull:
      return kNullType;
    case Kind::kBoolean:
    case Kind::kLong:
      return kLongType;
    case Kind::kDouble:
      return kDoubleType;
    case Kind::kString:
      return kStringType;
    case Kind::kObject:
      return kJsonType;
    case Kind::kArray:
      break;
  }
  Type element = kNullType;
  for (const Nested item : value) {
    if (is_composite(item)) return kJsonType;
    element = widen(element, type_of(item));
  }
  return element.array();
}

}  // namespace ogham
