#pragma once

#include <cstdint>
#include <string>

#include "formats/excerpt.h"

namespace ogham {

/// A row of input that could not be read, or not all of it.
struct RowProblem {
  std::string file;
  std::uint64_t line = 0;  // Where the row starts, counted from 1.
  std::string cause;
  std::string input;     // An excerpt of the row.
  bool rejected = true;  // Otherwise the row is kept, with NULL for the value at fault.

  /// "events.csv, line 7: cause"
  std::string describe() const;
};

}  // namespace ogham
