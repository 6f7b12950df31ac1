#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "segment/column.h"

namespace ogham {

/// Numbers every value that a LONG column's bounds allow, and NULL, as a dictionary would.
class IntegerCodes {
 public:
  /// Nothing if there would be more than `codes_max`.
  static std::optional<IntegerCodes> find(const Column& column, std::uint64_t codes_max);

  /// The value of each code.
  Vector values() const;

  /// Sets the code of each row of a flat vector that was read from the column.
  void number(const Vector& rows, std::span<std::uint32_t> codes) const;

 private:
  IntegerCodes(std::int64_t min, std::uint32_t null_code) : min_(min), null_code_(null_code) {}

  std::int64_t min_;
  std::uint32_t null_code_;  // The last.
};

}  // namespace ogham
