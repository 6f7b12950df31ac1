#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "expr/function.h"
#include "expr/functions/kernel_tools.h"

namespace ogham {

/// Marks a row function's parameter or result as a TIMESTAMP.
struct Timestamp {
  Millis millis = 0;
};

namespace per_row_detail {

template <typename T>
struct Traits;

template <typename StoredAs, Type kSqlType>
struct Described {
  using Stored = StoredAs;
  static constexpr Type kType = kSqlType;
};

template <>
struct Traits<bool> : Described<std::int64_t, kBooleanType> {};
template <>
struct Traits<std::int64_t> : Described<std::int64_t, kLongType> {};
template <>
struct Traits<Timestamp> : Described<std::int64_t, kTimestampType> {};
template <>
struct Traits<double> : Described<double, kDoubleType> {};
template <>
struct Traits<std::string_view> : Described<std::string_view, kStringType> {};
template <>
struct Traits<std::string> : Described<std::string_view, kStringType> {};
template <typename T>
struct Traits<std::optional<T>> : Traits<T> {};

/// Stores a row function's results.
template <typename Stored>
class Output {
 public:
  explicit Output(Vector& result) : result_(result), values_(result.mutable_values<Stored>()) {}

  void set(std::size_t row, Stored value) { values_[row] = value; }
  void set(std::size_t row, Timestamp time) { values_[row] = time.millis; }
  void set(std::size_t row, const std::string& text) {
    if (!texts_) texts_.emplace(result_);
    values_[row] = texts_->add(text);
  }
  template <typename T>
  void set(std::size_t row, const std::optional<T>& value) {
    if (value) {
      set(row, *value);
    } else {
      values_[row] = {};
      result_.mutable_nulls()[row] = 1;
    }
  }

 private:
  Vector& result_;
  std::span<Stored> values_;
  std::optional<TextStore> texts_;
};

template <typename Signature>
struct Adapter;

template <typename Result, typename... Args>
struct Adapter<std::function<Result(Args...)>> {
  using Stored = Traits<Result>::Stored;

  template <typename Row>
  static void fill(const Row& prototype, Vector& result,
                   Operand<typename Traits<Args>::Stored>... args) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): some row functions are mutable.
    Row compute = prototype;
    const std::span<const std::uint8_t> nulls = result.nulls();
    Output<Stored> output(result);
    for (std::size_t row = 0, rows = result.size(); row < rows; ++row) {
      if (nulls.empty() || nulls[row] == 0) {
        output.set(row, compute(Args(args[row])...));
      } else {
        output.set(row, Stored{});
      }
    }
  }

  template <typename Row, std::size_t... kPlaces>
  static Kernel kernel(Type type, const Row& compute, std::index_sequence<kPlaces...> /*places*/) {
    return strict_kernel(
        type, sizeof...(Args), [compute]([[maybe_unused]] auto args, Vector& result) {
          if constexpr (std::is_convertible_v<Result, std::optional<std::string_view>> &&
                        !std::is_convertible_v<Result, std::optional<std::string>>) {
            result.retain_strings_of(args[0]);
          }
          fill(compute, result, Operand<typename Traits<Args>::Stored>(args[kPlaces])...);
        });
  }

  template <typename Prepare>
  static Overload overload(Prepare prepare) {
    return {.parameters = {Traits<Args>::kType...},
            .result = Traits<Result>::kType,
            .make_kernel = [prepare](const Expr& call) {
              return kernel(call.type, prepare(call), std::index_sequence_for<Args...>());
            }};
  }
};

}  // namespace per_row_detail

/// Like per_row, for a function with settings: `prepare(call)` reads them and returns the row
/// function. Each batch gets its own copy of that, so a mutable one may remember the last row.
template <typename Prepare>
Overload prepared(Prepare prepare) {
  using Signature = decltype(std::function(prepare(std::declval<const Expr&>())));
  return per_row_detail::Adapter<Signature>::overload(prepare);
}

/// An overload from the logic for one row, whose C++ types give the signature: bool, std::int64_t,
/// double, std::string_view or Timestamp. A NULL argument gives NULL without a call. The result may
/// also be a std::string, or optional. A std::string_view result is part of the first argument.
template <typename Row>
Overload per_row(Row compute) {
  return prepared([compute](const Expr& /*call*/) { return compute; });
}

/// A setting of a call; null if it is NULL. T is std::int64_t or std::string.
template <typename T>
const T* setting(const Expr& call, std::size_t place) {
  return std::get_if<T>(&call.args[place].value);
}

}  // namespace ogham
