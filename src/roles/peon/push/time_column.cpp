#include "roles/peon/push/time_column.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

#include <boost/json/parse.hpp>

#include "base/number_text.h"
#include "formats/input_format.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::array<std::string_view, 3> kUsualNames = {"__time", "timestamp", "time"};
constexpr std::size_t kRowsExaminedMax = 100;

/// Each unit is taken for the years from 1973 to 5138.
std::string format_of(const json::value& time) {
  double count = 0;
  if (time.is_number()) count = time.to_number<double>();
  if (time.is_string()) count = parse_double(time.get_string()).value_or(0);
  if (count >= 1e17) return "nano";
  if (count >= 1e14) return "micro";
  return count >= 1e8 && count < 1e11 ? "posix" : "auto";
}

std::optional<TimeColumn> examine(std::string_view line, std::span<const std::string_view> names) {
  boost::system::error_code error;
  const json::value row = json::parse(line, error, {}, {.max_depth = 1000});
  if (!row.is_object()) return std::nullopt;
  for (const std::string_view name : names) {
    const json::value* time = row.get_object().if_contains(name);
    if (time == nullptr || time->is_null()) continue;
    return TimeColumn{.name = std::string(name), .format = format_of(*time)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<TimeColumn> find_time_column(std::string_view lines,
                                           std::optional<std::string_view> wanted) {
  const std::span<const std::string_view> names =
      wanted ? std::span<const std::string_view>(&*wanted, 1) : kUsualNames;
  if (lines.starts_with(kByteOrderMark)) lines.remove_prefix(kByteOrderMark.size());

  for (std::size_t examined = 0; !lines.empty() && examined < kRowsExaminedMax;) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    const auto is_in_line = [&](std::string_view name) { return line.contains(name); };
    if (std::ranges::none_of(names, is_in_line)) continue;
    if (std::optional<TimeColumn> found = examine(line, names)) return found;
    ++examined;
  }
  if (wanted) return TimeColumn{.name = std::string(*wanted), .format = "auto"};
  return std::nullopt;
}

}  // namespace ogham
