#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "vector/type.h"

// What the families of sketches share. Each is a class for one thread at a time, with add() for a
// value, merge() for the bytes of another, bytes() and memory_bytes(). No bytes are an empty
// sketch.

namespace ogham {

constexpr Type kHllSketchType = {.kind = TypeKind::kHllSketch};
constexpr Type kHyperUniqueType = {.kind = TypeKind::kHyperUnique};
constexpr Type kThetaSketchType = {.kind = TypeKind::kThetaSketch};
constexpr Type kQuantilesSketchType = {.kind = TypeKind::kQuantilesSketch};

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

[[noreturn]] inline void fail_not_a_sketch(std::string_view family, std::string_view why) {
  fail(ErrorKind::kInvalidInput, "The bytes are not in Apache DataSketches' {} format: {}.", family,
       why);
}

/// Runs the library's reader, which throws the standard exceptions.
template <typename Read>
auto read_sketch(std::string_view family, const Read& read) {
  try {
    return read();
  } catch (const std::logic_error& error) {
    fail_not_a_sketch(family, error.what());
  } catch (const std::runtime_error& error) {
    fail_not_a_sketch(family, error.what());
  }
}

inline std::string as_bytes(const std::vector<std::uint8_t>& serialised) {
  return {serialised.begin(), serialised.end()};
}

}  // namespace ogham
