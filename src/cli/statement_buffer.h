#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace ogham {

/// Collects lines of SQL and cuts them into statements at semicolons outside quotes and comments.
class StatementBuffer {
 public:
  void add_line(std::string_view line);

  /// The next statement that has been ended, without its semicolon. Empty ones are skipped.
  std::optional<std::string> take_ended();
  /// At the end of input: what is left, if it is more than space and comments.
  std::optional<std::string> take_rest();

  /// Whether a statement, quote or comment is still open.
  bool is_open() const { return has_content_ || !closer_.empty(); }

 private:
  std::optional<std::string> take(std::size_t size);

  std::string text_;
  std::size_t scanned_ = 0;
  std::string_view closer_;  // What ends the quote or comment at `scanned_`.
  bool has_content_ = false;
};

}  // namespace ogham
