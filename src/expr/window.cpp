#include "expr/window.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "expr/aggregates/support.h"
#include "expr/conversion.h"

namespace ogham {
namespace {

using enum WindowKind;

constexpr auto kFunctions = std::to_array<WindowFunction>({
    {"row_number", kRowNumber, "The row's number in its partition, from 1."},
    {"rank", kRank, "The number of the first row that ties with this one."},
    {"dense_rank", kDenseRank, "The same without gaps."},
    {"percent_rank", kPercentRank, "(rank - 1) / (rows in the partition - 1), or 0 for one row."},
    {"cume_dist", kCumeDist, "The share of the partition that comes before this row or ties."},
    {"ntile", kNtile, "Which of so many parts, as equal as can be, the row is in."},
    {"lag", kLag, "The value so many rows earlier, 1 by default; or else a fallback, or NULL."},
    {"lead", kLead, "The value so many rows later, 1 by default; or else a fallback, or NULL."},
    {"first_value", kFirstValue, "The value in the frame's first row."},
    {"last_value", kLastValue, "The value in the frame's last row."},
});

void expect_count(const AggregateCall& call, const Expr& arg, std::int64_t least) {
  const auto* count = std::get_if<std::int64_t>(&arg.value);
  if (arg.type == kLongType && count != nullptr && *count >= least) return;
  fail(ErrorKind::kInvalidInput, "{} needs a constant whole number, {} or more.",
       ascii_upper(call.function), least);
}

Type resolve_neighbour(AggregateCall& call, const TimeZone& zone) {
  expect_arguments(call, 1, 3);
  std::vector<Expr>& args = call.args;
  if (args.size() == 1) args.push_back(make_literal(std::int64_t{1}, kLongType));
  if (args.size() == 2) args.push_back(make_literal({}, kNullType));
  expect_count(call, args[1], 0);
  std::array alternatives = {std::move(args[0]), std::move(args[2])};
  const Type type = unify(alternatives, zone);
  args[0] = std::move(alternatives[0]);
  args[2] = std::move(alternatives[1]);
  return type;
}

Type resolve(WindowKind kind, AggregateCall& call, const TimeZone& zone) {
  if (kind == kLag || kind == kLead) return resolve_neighbour(call, zone);
  if (kind == kFirstValue || kind == kLastValue || kind == kNtile) {
    expect_arguments(call, 1, 1);
    if (kind == kNtile) expect_count(call, call.args[0], 1);
    return call.args[0].type;
  }
  expect_arguments(call, 0, 0);
  return kind == kPercentRank || kind == kCumeDist ? kDoubleType : kLongType;
}

}  // namespace

std::span<const WindowFunction> window_functions() {
  return kFunctions;
}

const WindowFunction* find_window_function(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &WindowFunction::name);
  return found == kFunctions.end() ? nullptr : found;
}

AggregateCall resolve_window_function(const WindowFunction& function, std::vector<Expr> args,
                                      const TimeZone& zone) {
  AggregateCall call = {.function = std::string(function.name), .args = std::move(args)};
  call.type = resolve(function.kind, call, zone);
  return call;
}

}  // namespace ogham
