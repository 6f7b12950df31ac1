#include "formats/record_block.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/limits.h"
#include "formats/input_format.h"

namespace ogham {
namespace {

RowProblem problem_with(const RecordPlace& record, std::string cause, bool rejected) {
  return {.line = record.line,
          .cause = std::move(cause),
          .input = excerpt(record.text, kRecordExcerptBytes),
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
  if (++rejected <= problems_max) problems.push_back(problem_with(record, std::move(cause), true));
}

void RecordBlock::reject_unfinished(const RecordPlace& record, std::string cause) {
  if (holds_messages) {
    reject(record, std::move(cause));
  } else {
    fatal = {.line = record.line, .cause = std::move(cause)};
  }
}

void RecordBlock::flag(RecordPlace& row, std::string cause) {
  row.flawed = true;
  // A stream's problems are told apart by their positions, so it lists one for each row.
  if (problems.size() >= problems_max || (row.listed && holds_messages)) return;
  row.listed = true;
  problems.push_back(problem_with(row, std::move(cause), false));
}

void RecordBlock::unflag(RecordPlace& row) {
  row.flawed = false;
  if (!std::exchange(row.listed, false)) return;
  std::erase_if(problems, [&](const RowProblem& problem) {
    return problem.line == row.line && !problem.rejected;
  });
}

void RecordBlock::check_width() {
  if (rows.empty()) return;
  if (columns.size() <= limits().columns && (rows.size() - 1) * columns.size() <= cells_max) return;
  fatal = {.line = rows.back().line,
           .cause = fmt::format("the {} records up to here have {} different keys, too many to "
                                "make a column of each (limits.columns)",
                                rows.size(), columns.size())};
}

}  // namespace ogham
