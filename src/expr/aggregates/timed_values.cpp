#include "expr/aggregates/timed_values.h"

#include <algorithm>
#include <string>
#include <type_traits>

#include "base/error.h"
#include "base/time.h"
#include "segment/bytes.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

constexpr std::uint8_t kVersion = 1;

struct TimedType {
  Type value;
  Type timed;
};

constexpr auto kTimedTypes = std::to_array<TimedType>({{kLongType, {TypeKind::kTimedLong}},
                                                       {kFloatType, {TypeKind::kTimedFloat}},
                                                       {kDoubleType, {TypeKind::kTimedDouble}},
                                                       {kStringType, {TypeKind::kTimedString}}});

template <typename T>
std::string to_bytes(Millis time, const Vector& values, std::size_t row) {
  std::string bytes;
  append_word(bytes, kVersion);
  append_word(bytes, time);
  append_word<std::uint8_t>(bytes, is_null_at(values, row) ? 0 : 1);
  if (is_null_at(values, row)) return bytes;
  if constexpr (std::is_same_v<T, std::string_view>) {
    bytes.append(values.values<T>()[row]);
  } else {
    append_word(bytes, values.values<T>()[row]);
  }
  return bytes;
}

template <typename T>
void from_bytes(std::string_view bytes, VectorBuilder& values, VectorBuilder& times) {
  ByteReader reader(bytes);
  check_stored(reader.word<std::uint8_t>() == kVersion,
               "a first or last value has an unknown version");
  times.append(reader.word<Millis>());
  if (reader.word<std::uint8_t>() == 0) {
    values.append_null();
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    values.append(reader.rest());
  } else {
    values.append(reader.word<T>());
  }
}

}  // namespace

bool is_timed(Type type) {
  return untimed(type) != type;
}

std::optional<Type> timed(Type value) {
  const auto* found = std::ranges::find(kTimedTypes, value, &TimedType::value);
  return found == kTimedTypes.end() ? std::nullopt : std::optional(found->timed);
}

Type untimed(Type type) {
  const auto* found = std::ranges::find(kTimedTypes, type, &TimedType::timed);
  return found == kTimedTypes.end() ? type : found->value;
}

Vector join_timed(const Vector& values, const Vector& times) {
  if (values.is_multi_value()) {
    fail(ErrorKind::kInvalidInput, "A first or last value cannot be a multi-value string.");
  }
  VectorBuilder states(timed(values.type()).value_or(kNullType));
  with_storage(values.type(), [&]<typename T>() {
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (is_null_at(times, row)) {
        states.append_null();
      } else {
        states.append(to_bytes<T>(times.values<Millis>()[row], values, row));
      }
    }
  });
  return states.finish();
}

std::array<Vector, 2> split_timed(const Vector& states) {
  const Vector flat = states.flatten();
  VectorBuilder values(untimed(states.type()));
  VectorBuilder times(kTimestampType);
  with_storage(untimed(states.type()), [&]<typename T>() {
    for (std::size_t row = 0; row < flat.size(); ++row) {
      if (is_null_at(flat, row)) {
        values.append_null();
        times.append_null();
      } else {
        from_bytes<T>(flat.values<std::string_view>()[row], values, times);
      }
    }
  });
  return {values.finish(), times.finish()};
}

}  // namespace ogham
