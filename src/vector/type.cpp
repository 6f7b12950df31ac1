#include "vector/type.h"

namespace ogham {

std::string Type::native_name() const {
  if (array_depth > 0) {
    const Type element = {.kind = kind, .array_depth = static_cast<std::uint8_t>(array_depth - 1)};
    return "ARRAY<" + element.native_name() + ">";
  }
  if (kind == TypeKind::kFloat) return "FLOAT";
  if (kind == TypeKind::kDouble) return "DOUBLE";
  return kind == TypeKind::kString || kind == TypeKind::kNull ? "STRING" : "LONG";
}

std::string Type::sql_name() const {
  if (array_depth > 0) return "ARRAY";
  switch (kind) {
    case TypeKind::kNull:
      return "NULL";
    case TypeKind::kBoolean:
      return "BOOLEAN";
    case TypeKind::kLong:
      return "BIGINT";
    case TypeKind::kFloat:
      return "FLOAT";
    case TypeKind::kDouble:
      return "DOUBLE";
    case TypeKind::kString:
      return "VARCHAR";
    case TypeKind::kTimestamp:
      return "TIMESTAMP";
    case TypeKind::kDate:
      return "DATE";
  }
  return "OTHER";
}

Type widen(Type a, Type b) {
  if (a == b || b == kNullType) return a;
  if (a == kNullType) return b;
  if (a == kStringType || b == kStringType) return kStringType;
  const bool both_whole = a.storage() == Storage::kLong && b.storage() == Storage::kLong;
  return both_whole ? kLongType : kDoubleType;
}

}  // namespace ogham
