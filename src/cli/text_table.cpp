#include "cli/text_table.h"

#include <algorithm>
#include <utility>

#include <fmt/base.h>

#include "cli/terminal.h"

namespace ogham {
namespace {

constexpr std::size_t kHeldRowsMax = 10'000;

}  // namespace

TextTable::TextTable(const std::vector<Column>& columns) : widths_(columns.size()) {
  Row names;
  for (const Column& column : columns) {
    right_aligned_.push_back(column.right_aligned);
    names.push_back(column.name);
  }
  add_row(std::move(names));
}

void TextTable::add_row(std::vector<std::string> cells) {
  cells.resize(widths_.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] = printable(cells[i]);
    widths_[i] = std::max(widths_[i], display_width(cells[i]));
  }
  held_.push_back(std::move(cells));
  if (held_.size() >= kHeldRowsMax) flush();
}

void TextTable::flush() {
  for (const Row& row : held_) {
    print_row(row);
    if (!std::exchange(header_printed_, true)) print_rule();
  }
  held_.clear();
}

void TextTable::print_row(const Row& row) const {
  std::string line;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::size_t padding = widths_[i] - display_width(row[i]);
    line += i == 0 ? " " : " │ ";
    if (right_aligned_[i]) line.append(padding, ' ');
    line += row[i];
    if (!right_aligned_[i] && i + 1 < row.size()) line.append(padding, ' ');
  }
  fmt::println("{}", line);
}

void TextTable::print_rule() const {
  for (std::size_t i = 0; i < widths_.size(); ++i) {
    fmt::print("{}{:─<{}}", i == 0 ? "" : "┼", "", widths_[i] + 2);
  }
  fmt::println("");
}

}  // namespace ogham
