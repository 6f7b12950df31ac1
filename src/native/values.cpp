#include "native/values.h"

#include <string>

#include <fmt/format.h>

#include "base/number_text.h"
#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "expr/functions/nested_kernel.h"
#include "formats/excerpt.h"
#include "plan/optimiser.h"
#include "vector/nested_text.h"
#include "vector/nested_vectors.h"

namespace ogham::native {
namespace {

constexpr std::size_t kArrayDepthMax = 8;
constexpr int kDepthMax = 1000;

std::size_t count_terms(const Expr& expr, int depth) {
  if (depth > kDepthMax) {
    fail(ErrorKind::kResourceLimit, "An expression nests more than {} deep once it is written out.",
         kDepthMax);
  }
  std::size_t terms = own_terms(expr);
  for (const Expr& arg : expr.args) terms += count_terms(arg, depth + 1);
  return terms;
}

}  // namespace

Type parse_type(std::string_view name) {
  std::string_view inner = name;
  std::uint8_t depth = 0;
  for (; depth < kArrayDepthMax && TextCursor(inner).take_word("ARRAY<") && inner.ends_with('>');
       ++depth) {
    inner = inner.substr(6, inner.size() - 7);
  }
  if (depth == 0 && ascii_upper(name).ends_with("_ARRAY")) {
    inner.remove_suffix(6);
    depth = 1;
  }
  const auto last = std::to_underlying(depth == 0 ? TypeKind::kTimedString : TypeKind::kJson);
  for (auto kind = std::to_underlying(TypeKind::kLong); kind <= last; ++kind) {
    const Type type = {.kind = static_cast<TypeKind>(kind)};
    if (equal_ignoring_case(type.native_name(), inner)) return {type.kind, depth};
  }
  fail(ErrorKind::kInvalidInput,
       "\"{}\" is not a type. Use STRING, LONG, FLOAT, DOUBLE, ARRAY<...> or COMPLEX<json>.",
       excerpt(name));
}

Expr make_null() {
  return make_literal({}, kNullType);
}

Expr number_literal(std::string_view text) {
  if (const auto whole = parse_long(text)) return make_long(*whole);
  if (const auto real = parse_double(text)) return make_literal(*real, kDoubleType);
  return make_null();
}

Expr array_literal(std::vector<Expr> items, Type element) {
  if (element == kNullType) element = kStringType;
  std::string bytes;
  NestedWriter writer(bytes);
  writer.begin_array();
  for (Expr& item : items) {
    pack_row(Vector::constant(element, as_type(std::move(item), element).value, 1), 0, writer);
  }
  writer.end();
  return make_literal(std::move(bytes), element.array());
}

Expr json_literal(const JsonField& value) {
  if (value.is_null()) return make_null();
  if (value.is_text()) return make_text(value.text());
  if (value.is_number()) return number_literal(value.scalar_text());
  const auto packed = pack_json(value.json_text());
  if (!packed) value.invalid(fmt::format("cannot be read: {}", packed.error()));
  return convert(make_literal(*packed, kJsonType), type_of(Nested(*packed)), {});
}

Expr as_native(Expr expr) {
  if (expr.type != kBooleanType && !is_time(expr.type)) return expr;
  return convert(std::move(expr), kLongType, {});
}

Expr as_type(Expr expr, Type type) {
  if (expr.type == type) return expr;
  if (expr.type.is_array() && type == kStringType)
    return call(functions::kArrayToMv, std::move(expr));
  return convert(as_native(std::move(expr)), type, {});
}

Expr as_text(Expr expr) {
  return as_type(std::move(expr), kStringType);
}

Expr as_number(Expr expr) {
  const Type type = expr.type.storage() == Storage::kLong ? kLongType : kDoubleType;
  return as_type(std::move(expr), type);
}

Expr as_time(Expr expr) {
  if (expr.type == kTimestampType) return expr;
  return convert(as_type(std::move(expr), kLongType), kTimestampType, {});
}

Expr as_condition(Expr expr) {
  if (expr.is_call(functions::kCast) && expr.type == kLongType &&
      expr.args[0].type == kBooleanType) {
    return std::move(expr.args[0]);
  }
  if (expr.type == kBooleanType) return expr;
  if (expr.type == kStringType) {
    return compare(Comparison::kEqual, call("lower", std::move(expr)), make_text("true"));
  }
  return compare(Comparison::kGreater, as_number(std::move(expr)), make_long(0));
}

Expr as_array(Expr expr) {
  return ogham::as_array(as_native(std::move(expr)), {});
}

Expr compare(Comparison comparison, Expr left, Expr right) {
  left = as_native(std::move(left));
  right = as_native(std::move(right));
  if (left.type == kNullType || right.type == kNullType) return make_literal({}, kBooleanType);
  if (left.type.is_state() || right.type.is_state()) {
    fail(ErrorKind::kInvalidInput, "A {} cannot be compared with a {}.", left.type.native_name(),
         right.type.native_name());
  }
  if (left.type.is_nested() || right.type.is_nested()) {
    Type type = widen(left.type, right.type);
    if (type == kJsonType && left.type != right.type) {
      const Type other = left.type == kJsonType ? right.type : left.type;
      type = other.is_numeric() ? kDoubleType : other;
    }
    left = as_type(std::move(left), type);
    right = as_type(std::move(right), type);
  }
  return make_comparison(comparison, std::move(left), std::move(right));
}

Expr negation(Expr condition) {
  return call(functions::kNot, std::move(condition));
}

Expr conjunction_on(const Expr& value, std::vector<Expr> conditions) {
  const bool may_differ = value.type == kStringType && conditions.size() > 1;
  Expr all = make_conjunction(std::move(conditions));
  if (!may_differ) return all;
  check_copies(all, 3);
  // A CASE that gives text tests each value. The plain conditions stay, for indexes and pruning.
  Expr verdicts = call(functions::kCase, all, make_text("yes"), negation(all), make_text("no"));
  return call(functions::kAnd, std::move(all),
              make_comparison(Comparison::kEqual, std::move(verdicts), make_text("yes")));
}

Expr disjunction(std::vector<Expr> conditions) {
  if (conditions.empty()) return make_boolean(false);
  if (conditions.size() == 1) return std::move(conditions[0]);
  return resolve_call(functions::kOr, std::move(conditions));
}

void spend_terms(const Expr& expr, std::size_t copies, std::size_t& budget) {
  const std::size_t terms = count_terms(expr, 0) * copies;
  if (terms > budget) {
    fail(ErrorKind::kResourceLimit,
         "The query's expressions have more than {} terms once they are written out.", kTermsMax);
  }
  budget -= terms;
}

void check_copies(const Expr& expr, std::size_t copies) {
  std::size_t budget = kTermsMax;
  spend_terms(expr, copies, budget);
}

void refuse_javascript(const JsonField& spec, std::string_view instead) {
  if (spec["type"].text_or("") != "javascript") return;
  fail(ErrorKind::kUnsupported, "Ogham runs no JavaScript. Use {} instead.", instead);
}

}  // namespace ogham::native
