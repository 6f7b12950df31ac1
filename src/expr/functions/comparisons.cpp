#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "expr/comparison.h"
#include "expr/function.h"
#include "expr/functions/families.h"
#include "expr/functions/kernel_tools.h"
#include "vector/hash_index.h"

namespace ogham {
namespace {

// These agree with vector/order.h, without its branches.
template <typename T>
bool is_equal(T a, T b) {
  if constexpr (std::is_same_v<T, double>) return a == b || (std::isnan(a) && std::isnan(b));
  return a == b;
}
template <typename T>
bool is_less(T a, T b) {
  if constexpr (std::is_same_v<T, double>) return !(a >= b) && !std::isnan(a);
  return a < b;
}

template <typename T>
[[gnu::always_inline]] inline void compare_rows(Comparison comparison, Operand<T> a, Operand<T> b,
                                                std::span<std::int64_t> out) {
  using enum Comparison;
  // Two loops serve all six: a > b is b < a, and a >= b is not a < b.
  if (comparison == kGreater || comparison == kLessOrEqual) std::swap(a, b);
  const bool flip =
      comparison == kNotEqual || comparison == kLessOrEqual || comparison == kGreaterOrEqual;
  if (comparison == kEqual || comparison == kNotEqual) {
    combine_rows(a, b, out, [flip](T x, T y) { return is_equal(x, y) != flip; });
  } else {
    combine_rows(a, b, out, [flip](T x, T y) { return is_less(x, y) != flip; });
  }
}

OGHAM_VECTORISED void compare_longs(Comparison comparison, Operand<std::int64_t> a,
                                    Operand<std::int64_t> b, std::span<std::int64_t> out) {
  compare_rows(comparison, a, b, out);
}

OGHAM_VECTORISED void compare_doubles(Comparison comparison, Operand<double> a, Operand<double> b,
                                      std::span<std::int64_t> out) {
  compare_rows(comparison, a, b, out);
}

void compare_strings(Comparison comparison, std::span<const Vector> args, Vector& result) {
  using enum Comparison;
  const bool if_less = comparison == kNotEqual || comparison == kLess || comparison == kLessOrEqual;
  const bool if_equal =
      comparison == kEqual || comparison == kLessOrEqual || comparison == kGreaterOrEqual;
  const bool if_greater =
      comparison == kNotEqual || comparison == kGreater || comparison == kGreaterOrEqual;
  const Operand<std::string_view> a(args[0]);
  const Operand<std::string_view> b(args[1]);
  const std::span<std::int64_t> out = result.mutable_values<std::int64_t>();
  for (std::size_t row = 0; row < out.size(); ++row) {
    const int order = is_null_at(result, row) ? 0 : a[row].compare(b[row]);
    out[row] = order == 0 ? if_equal : (order < 0 ? if_less : if_greater);
  }
}

void compare_vectors(Comparison comparison, std::span<const Vector> args, Vector& result) {
  const std::span<std::int64_t> out = result.mutable_values<std::int64_t>();
  switch (args[0].type().storage()) {
    case Storage::kLong:
      compare_longs(comparison, Operand<std::int64_t>(args[0]), Operand<std::int64_t>(args[1]),
                    out);
      break;
    case Storage::kDouble:
      compare_doubles(comparison, Operand<double>(args[0]), Operand<double>(args[1]), out);
      break;
    case Storage::kString:
      compare_strings(comparison, args, result);
      break;
  }
}

Kernel comparison_kernel(const Expr& call) {
  return strict_kernel(kBooleanType, 2, std::bind_front(compare_vectors, *comparison_of(call)));
}

std::uint64_t hash_of(std::int64_t value) {
  return hash_word(static_cast<std::uint64_t>(value));
}
std::uint64_t hash_of(double value) {
  // Adding zero turns -0.0 into 0.0.
  return std::isnan(value) ? 0 : hash_word(std::bit_cast<std::uint64_t>(value + 0.0));
}
std::uint64_t hash_of(std::string_view value) {
  return hash_bytes(value);
}

/// The literals of an IN.
template <typename T>
class MemberSet {
 public:
  explicit MemberSet(std::span<const Expr> literals) {
    index_.make_room_for(literals.size());
    for (const Expr& literal : literals) {
      const auto& member = std::get<Owned>(literal.value);
      if (index_.find_or_add(hash_of(T(member)), is(member)) == members_.size()) {
        members_.push_back(member);
      }
    }
  }

  bool contains(T value) const {
    constexpr std::size_t kShortList = 8;
    if (members_.size() > kShortList) {
      return index_.find(hash_of(value), is(value)) != HashIndex::kAbsent;
    }
    bool found = false;
    for (const Owned& member : members_) found |= is_equal<T>(member, value);
    return found;
  }

 private:
  using Owned = std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>;

  auto is(T value) const {
    return [this, value](std::uint32_t number) { return is_equal<T>(members_[number], value); };
  }

  std::vector<Owned> members_;
  HashIndex index_;
};

Kernel membership_kernel(const Expr& call) {
  return with_storage(call.args[0].type, [&call]<typename T>() {
    const auto set = std::make_shared<const MemberSet<T>>(std::span(call.args).subspan(1));
    return strict_kernel(kBooleanType, 1, [set](std::span<const Vector> args, Vector& result) {
      const std::span<const T> values = args[0].values<T>();
      const std::span<std::int64_t> out = result.mutable_values<std::int64_t>();
      for (std::size_t row = 0; row < out.size(); ++row) {
        out[row] = !is_null_at(result, row) && set->contains(values[row]);
      }
    });
  });
}

Expr resolve_membership(std::vector<Expr> args, const TimeZone& zone) {
  Expr value = std::move(args.front());
  args.erase(args.begin());
  if (!std::ranges::all_of(args, &Expr::is_literal)) {
    fail(ErrorKind::kInvalidInput, "The list of an IN must hold constants.");
  }
  return make_membership(std::move(value), std::move(args), zone);
}

template <Comparison kComparison>
void add_comparison(FunctionRegistry& registry, std::string_view syntax, std::string_view doc) {
  registry.add({
      .name = function_of(kComparison),
      .doc = doc,
      .parameters = {{"x"}, {"y"}},
      .overloads = {{.make_kernel = comparison_kernel}},
      .resolve =
          [](std::vector<Expr> args, const TimeZone& zone) {
            return make_comparison(kComparison, std::move(args[0]), std::move(args[1]), zone);
          },
      .syntax = syntax,
  });
}

}  // namespace

void add_comparison_functions(FunctionRegistry& registry) {
  using enum Comparison;
  add_comparison<kEqual>(registry, "=", "Whether x equals y.");
  add_comparison<kNotEqual>(registry, "<>", "Whether x differs from y.");
  add_comparison<kLess>(registry, "<", "Whether x comes before y.");
  add_comparison<kLessOrEqual>(registry, "<=", "Whether x comes before y or equals it.");
  add_comparison<kGreater>(registry, ">", "Whether x comes after y.");
  add_comparison<kGreaterOrEqual>(registry, ">=", "Whether x comes after y or equals it.");
  registry.add({
      .name = functions::kIn,
      .doc = "Whether x equals one of the constants.",
      .parameters = {{"x"}, {"constant", Parameter::Kind::kRepeated}},
      .overloads = {{.make_kernel = membership_kernel}},
      .resolve = resolve_membership,
      .syntax = "IN",
  });
}

}  // namespace ogham
