#include "cli/statement_buffer.h"

#include <algorithm>
#include <array>
#include <utility>

namespace ogham {
namespace {

struct Enclosure {
  std::string_view opener;
  std::string_view closer;
  bool is_comment;
};

// A doubled quote closes one string and opens another, which comes to the same.
constexpr std::array kEnclosures = std::to_array<Enclosure>({
    {"'", "'", false},
    {"\"", "\"", false},
    {"--", "\n", true},
    {"/*", "*/", true},
});

constexpr std::string_view kSpace = " \t\r\n";

}  // namespace

void StatementBuffer::add_line(std::string_view line) {
  text_.append(line).push_back('\n');
}

std::optional<std::string> StatementBuffer::take_ended() {
  while (scanned_ < text_.size()) {
    const std::string_view rest = std::string_view(text_).substr(scanned_);
    if (!closer_.empty()) {
      const std::size_t end = rest.find(closer_);
      scanned_ += end == std::string_view::npos ? rest.size() : end + closer_.size();
      if (end != std::string_view::npos) closer_ = {};
    } else if (rest.front() == ';') {
      if (std::optional<std::string> statement = take(scanned_)) return statement;
    } else if (const auto* enclosure = std::ranges::find_if(
                   kEnclosures, [&](const Enclosure& one) { return rest.starts_with(one.opener); });
               enclosure != kEnclosures.end()) {
      closer_ = enclosure->closer;
      has_content_ |= !enclosure->is_comment;
      scanned_ += enclosure->opener.size();
    } else {
      has_content_ |= !kSpace.contains(rest.front());
      ++scanned_;
    }
  }
  return std::nullopt;
}

std::optional<std::string> StatementBuffer::take_rest() {
  has_content_ = is_open();  // The server says what is wrong with an open comment.
  closer_ = {};
  return take(text_.size());
}

std::optional<std::string> StatementBuffer::take(std::size_t size) {
  std::string statement = text_.substr(0, size);
  text_.erase(0, size + 1);
  scanned_ = 0;
  if (!std::exchange(has_content_, false)) return std::nullopt;
  statement.erase(statement.find_last_not_of(kSpace) + 1);
  return statement.substr(statement.find_first_not_of(kSpace));
}

}  // namespace ogham
