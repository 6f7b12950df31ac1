#include "exec/scan/json_paths.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "base/number_text.h"
#include "expr/comparison.h"
#include "expr/conversion.h"
#include "expr/function.h"
#include "segment/path_columns.h"

namespace ogham {
namespace {

/// The integer that a literal stands for when it is compared with integers cast to its type.
std::optional<std::int64_t> exact_integer(const Expr& literal, bool tests_equality) {
  if (const auto* text = std::get_if<std::string>(&literal.value)) {
    const std::optional<std::int64_t> whole = parse_long(*text);
    return tests_equality && whole && std::to_string(*whole) == *text ? whole : std::nullopt;
  }
  const auto* number = std::get_if<double>(&literal.value);
  const bool is_exact = literal.type == kDoubleType && number != nullptr &&
                        std::abs(*number) < 0x1p53 && std::floor(*number) == *number;
  return is_exact ? truncate_to_long(*number) : std::nullopt;
}

/// A query cannot know that a path holds integers, so it compares them as text or as doubles. This
/// compares them as they are stored, where that is the same.
void compare_as_integers(Expr& test) {
  const bool tests_equality = test.is_call(functions::kEqual) ||
                              test.is_call(functions::kNotEqual) || test.is_call(functions::kIn);
  if (!tests_equality && !comparison_of(test)) return;
  const Expr& cast = test.args[0];
  if (!cast.is_call(functions::kCast) || cast.args[0].type != kLongType) return;
  std::vector<Expr> args = {cast.args[0]};
  for (const Expr& literal : std::span(test.args).subspan(1)) {
    const std::optional<std::int64_t> whole = exact_integer(literal, tests_equality);
    if (!whole) return;
    args.push_back(make_literal(*whole, kLongType));
  }
  test.args = std::move(args);
}

class PathRewriter {
 public:
  PathRewriter(std::vector<Field>& columns, std::span<const SegmentSlice> slices)
      : columns_(columns), slices_(slices) {}

  void rewrite(Expr& expr) {
    if (std::optional<Expr> value = read_from_column(expr)) {
      expr = *std::move(value);
      return;
    }
    const bool tests_path = !expr.args.empty() && expr.args[0].is_call(functions::kJsonValue);
    rewrite(expr.args);
    if (tests_path) compare_as_integers(expr);
  }

  void rewrite(std::vector<Expr>& exprs) {
    for (Expr& expr : exprs) rewrite(expr);
  }

 private:
  std::optional<Expr> read_from_column(const Expr& call) {
    // An array of JSON may hold an object, which a path's column does not.
    if (!call.is_call(functions::kJsonValue) || call.type.kind == TypeKind::kJson) return {};
    const auto* text = std::get_if<std::string>(&call.args[1].value);
    if (!call.args[0].is_column() || text == nullptr) return {};
    const JsonPath path = JsonPath::parse(*text);
    if (!may_have_column(path)) return {};
    const std::string json = columns_[call.args[0].column].name;
    const std::string name = path_column_name(json, path);
    const std::optional<Type> type = stored_type(json, name);
    if (!type) return {};
    if (*type == kNullType) return make_literal({}, call.type);

    const auto place = std::ranges::find(columns_, name, &Field::name) - columns_.begin();
    if (place == std::ssize(columns_)) columns_.push_back({.name = name, .type = *type});
    Expr column = make_column(place, *type);
    if (*type != kJsonType) return make_cast(std::move(column), call.type);
    return make_call(functions::kJsonValue, call.type,
                     arguments(std::move(column), make_text("$")));
  }

  /// JSON if the segments disagree. Empty if one of them has the path but no column for it.
  std::optional<Type> stored_type(std::string_view json, std::string_view name) const {
    Type type = kNullType;
    for (const SegmentSlice& slice : slices_) {
      const Column* whole = slice.segment->find_column(json);
      if (const Column* column = slice.segment->find_column(name)) {
        type = type == kNullType || type == column->type() ? column->type() : kJsonType;
      } else if (whole != nullptr && whole->type() == kJsonType && !whole->has_all_paths()) {
        return std::nullopt;
      }
    }
    return type;
  }

  std::vector<Field>& columns_;
  std::span<const SegmentSlice> slices_;
};

}  // namespace

Fragment with_path_columns(Fragment fragment, std::span<const SegmentSlice> slices) {
  if (!std::ranges::contains(fragment.columns, kJsonType, &Field::type)) return fragment;
  PathRewriter rewriter(fragment.columns, slices);
  for_each_expression(fragment, [&](Expr& expr) { rewriter.rewrite(expr); });
  return fragment;
}

}  // namespace ogham
