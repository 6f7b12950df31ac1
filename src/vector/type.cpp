#include "vector/type.h"

#include <array>
#include <utility>

namespace ogham {
namespace {

struct Names {
  std::string_view native;
  std::string_view sql;  // Empty if it is the same.
};

// In the order of TypeKind.
constexpr auto kNames = std::to_array<Names>({
    {"STRING", "NULL"},
    {"LONG", "BOOLEAN"},
    {"LONG", "BIGINT"},
    {"FLOAT", ""},
    {"DOUBLE", ""},
    {"STRING", "VARCHAR"},
    {"LONG", "TIMESTAMP"},
    {"LONG", "DATE"},
    {"COMPLEX<json>", ""},
    {"COMPLEX<HLLSketch>", ""},
    {"COMPLEX<hyperUnique>", ""},
    {"COMPLEX<thetaSketch>", ""},
    {"COMPLEX<quantilesDoublesSketch>", ""},
    {"COMPLEX<variance>", ""},
    {"COMPLEX<serializablePairLongLong>", ""},
    {"COMPLEX<serializablePairLongFloat>", ""},
    {"COMPLEX<serializablePairLongDouble>", ""},
    {"COMPLEX<serializablePairLongString>", ""},
});

}  // namespace

std::string Type::native_name() const {
  if (is_array()) return "ARRAY<" + element().native_name() + ">";
  return std::string(kNames.at(std::to_underlying(kind)).native);
}

std::string Type::sql_name() const {
  if (is_array()) return "ARRAY";
  const Names names = kNames.at(std::to_underlying(kind));
  return std::string(names.sql.empty() ? names.native : names.sql);
}

Type widen(Type a, Type b) {
  if (a == b || b == kNullType) return a;
  if (a == kNullType) return b;
  if (a.is_hll() && b.is_hll()) return {TypeKind::kHllSketch};
  // A state cannot be made of anything else, so the segments that lack it fail to be read.
  if (a.is_state() || b.is_state())
    return a.is_state() && (!b.is_state() || a.kind < b.kind) ? a : b;
  if (a == kJsonType || b == kJsonType) return kJsonType;
  if (a.is_array() || b.is_array()) {
    return widen(a.is_array() ? a.element() : a, b.is_array() ? b.element() : b).array();
  }
  if (a == kStringType || b == kStringType) return kStringType;
  const bool both_whole = a.storage() == Storage::kLong && b.storage() == Storage::kLong;
  return both_whole ? kLongType : kDoubleType;
}

}  // namespace ogham
