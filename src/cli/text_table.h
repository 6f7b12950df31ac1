#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ogham {

/// Prints rows in aligned columns as they arrive. The first rows set the widths, so a result of
/// any size takes little memory.
class TextTable {
 public:
  struct Column {
    std::string name;
    bool right_aligned = false;
  };

  explicit TextTable(const std::vector<Column>& columns);

  /// Control characters are escaped.
  void add_row(std::vector<std::string> cells);
  /// Prints the rows still held.
  void flush();

 private:
  using Row = std::vector<std::string>;

  void print_row(const Row& row) const;
  void print_rule() const;

  std::vector<bool> right_aligned_;
  std::vector<std::size_t> widths_;
  std::vector<Row> held_;
  bool header_printed_ = false;
};

}  // namespace ogham
