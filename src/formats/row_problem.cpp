#include "formats/row_problem.h"

#include <fmt/format.h>

namespace ogham {

std::string RowProblem::describe() const {
  return fmt::format("{}, line {}: {}", excerpt(file, std::string::npos), line, cause);
}

}  // namespace ogham
