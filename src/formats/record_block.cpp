#include "formats/record_block.h"

#include <algorithm>
#include <utility>

namespace ogham {
namespace {

constexpr std::size_t kExcerptBytes = 200;

RowProblem problem_with(const RecordPlace& record, std::string cause, bool rejected) {
  return {.line = record.line,
          .cause = std::move(cause),
          .input = excerpt(record.text, kExcerptBytes),
          .rejected = rejected};
}

}  // namespace

const CellColumn* RecordBlock::find_column(std::string_view name) {
  for (std::size_t tried = 0; tried < columns.size(); ++tried) {
    if (columns[last_found].name == name) return &columns[last_found];
    last_found = (last_found + 1) % columns.size();
  }
  return nullptr;
}

void RecordBlock::reject(const RecordPlace& record, std::string cause) {
  if (++rejected <= kProblemsMax) problems.push_back(problem_with(record, std::move(cause), true));
}

void RecordBlock::flag(RecordPlace& row, std::string cause) {
  row.flawed = true;
  if (problems.size() < kProblemsMax)
    problems.push_back(problem_with(row, std::move(cause), false));
}

void RecordBlock::unflag(RecordPlace& row) {
  row.flawed = false;
  std::erase_if(problems, [&](const RowProblem& problem) {
    return problem.line == row.line && !problem.rejected;
  });
}

}  // namespace ogham
