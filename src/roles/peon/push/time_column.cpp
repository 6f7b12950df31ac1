#include "roles/peon/push/time_column.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string>

#include "base/number_text.h"
#include "formats/cell_values.h"

namespace ogham {
namespace {

constexpr std::array<std::string_view, 3> kUsualNames = {"__time", "timestamp", "time"};
constexpr std::size_t kStretchBytes = 16 * 1024;

/// Each unit is taken for the years from 1973 to 5138.
std::string_view format_of(Cell time) {
  double count = 0;
  if (time.kind() == Cell::Kind::kInteger) count = static_cast<double>(time.integer());
  if (time.kind() == Cell::Kind::kReal) count = time.real();
  if (time.kind() == Cell::Kind::kText) count = parse_double(trim_spaces(time.text())).value_or(0);
  if (count >= 1e17) return "nano";
  if (count >= 1e14) return "micro";
  return count >= 1e8 && count < 1e11 ? "posix" : "auto";
}

/// Empty if the column has no values.
std::string_view commonest_format(const CellColumn& column) {
  std::map<std::string_view, std::size_t> votes;
  for (const Cell cell : column.cells) {
    if (!is_blank(cell)) ++votes[format_of(cell)];
  }
  if (votes.empty()) return {};
  // A tie goes against "auto", which would put the other half in 1970 rather than reject it.
  const auto weight = [](const auto& vote) { return std::pair(vote.second, vote.first != "auto"); };
  return std::ranges::max_element(votes, {}, weight)->first;
}

std::string_view first_stretch(std::string_view text, const RecordParser& parser) {
  for (std::size_t bytes = kStretchBytes; bytes < text.size(); bytes *= 2) {
    if (const std::size_t whole = parser.whole_records(text.substr(0, bytes))) {
      return text.substr(0, whole);
    }
  }
  return text;
}

std::optional<TimeColumn> examine(std::string_view records, const RecordParser& parser,
                                  std::span<const std::string_view> names) {
  std::string padded(records);
  padded.append(RecordParser::kPaddingBytes, ' ');
  RecordBlock block;
  parser.parse(std::string_view(padded).substr(0, records.size()), block);
  for (const std::string_view name : names) {
    const CellColumn* column = block.find_column(name);
    const std::string_view format = column == nullptr ? "" : commonest_format(*column);
    if (format.empty()) continue;
    return TimeColumn{.name = std::string(name), .format = std::string(format)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<TimeColumn> find_time_column(std::string_view text, const JsonFormat& format,
                                           std::optional<std::string_view> wanted) {
  const std::span<const std::string_view> names =
      wanted ? std::span<const std::string_view>(&*wanted, 1) : kUsualNames;
  const std::unique_ptr<RecordParser> parser = make_parser(
      format, [&](std::string_view name) { return std::ranges::contains(names, name); });
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  parser->start(text, true);

  while (!text.empty()) {
    const std::string_view records = first_stretch(text, *parser);
    text.remove_prefix(records.size());
    if (!wanted && !records.contains("time\"") && !records.contains("timestamp\"")) continue;
    if (std::optional<TimeColumn> found = examine(records, *parser, names)) return found;
  }
  if (wanted) return TimeColumn{.name = std::string(*wanted), .format = "auto"};
  return std::nullopt;
}

}  // namespace ogham
