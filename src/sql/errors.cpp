#include "sql/errors.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/limits.h"
#include "base/text_cursor.h"

namespace ogham {
namespace {

// Insertions, deletions, changes and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  const std::string a = ascii_lower(from);
  const std::string b = ascii_lower(to);
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  std::vector<std::size_t> previous = row;
  std::vector<std::size_t> earlier = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(earlier, previous);
    std::swap(previous, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], earlier[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

void throw_at(TextPosition position, ErrorKind kind, fmt::string_view format,
              fmt::format_args args) {
  throw Error(kind,
              fmt::format("Line {}, column {}: {}", position.line, position.column,
                          fmt::vformat(format, args)),
              position);
}

void refuse(TextPosition position, std::string_view feature) {
  throw_at(position, ErrorKind::kUnsupported, "Ogham does not support {}.",
           fmt::make_format_args(feature));
}

void check_table_count(TextPosition position, int count) {
  constexpr int kTablesMax = 500;
  if (count <= kTablesMax) return;
  throw_at(position, ErrorKind::kResourceLimit,
           "The query has more than {} tables, joins, subqueries and windows. Simplify it.",
           fmt::make_format_args(kTablesMax));
}

void check_depth(TextPosition position, int depth) {
  if (std::cmp_less_equal(depth, limits().expression_depth)) return;
  throw_at(position, ErrorKind::kResourceLimit,
           "The query nests more than {} deep (limits.expression_depth). Simplify it.",
           fmt::make_format_args(limits().expression_depth));
}

void rethrow_at(TextPosition position, const Error& error) {
  if (error.position()) throw Error(error);
  const std::string_view message = error.what();
  throw_at(position, error.kind(), "{}", fmt::make_format_args(message));
}

std::string suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  constexpr std::size_t kComparedBytes = 64;
  const std::string_view start = name.substr(0, kComparedBytes);
  std::string_view nearest;
  std::size_t distance_min = 1 + std::max<std::size_t>(2, start.size() / 3);
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = edit_distance(start, candidate.substr(0, kComparedBytes));
    if (distance < distance_min && distance < std::max(name.size(), candidate.size())) {
      nearest = candidate;
      distance_min = distance;
    }
  }
  if (nearest.empty()) return "";
  return fmt::format(" Did you mean \"{}\"?{}", nearest,
                     equal_ignoring_case(name, nearest) ? " Names are case-sensitive." : "");
}

}  // namespace ogham
