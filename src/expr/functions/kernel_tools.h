#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "expr/kernel.h"
#include "vector/vector.h"
#include "vector/vectorised.h"

namespace ogham {

class StringHeap;

/// The values of a flat or constant vector, by row.
template <typename T>
class Operand {
 public:
  explicit Operand(const Vector& vector)
      : values_(vector.values<T>().data()),
        step_(vector.shape() == Vector::Shape::kConstant ? 0 : 1) {}

  T operator[](std::size_t row) const { return values_[row * step_]; }

  bool is_constant() const { return step_ == 0; }
  const T* data() const { return values_; }

 private:
  const T* values_;
  std::size_t step_;
};

/// Sets `out[row] = combine(a[row], b[row])` in loops that the compiler can vectorise.
template <typename T, typename Out, typename Combine>
[[gnu::always_inline]] inline void combine_rows(Operand<T> a, Operand<T> b, std::span<Out> out,
                                                Combine&& combine) {
  if (b.is_constant()) {
    const T right = b[0];
    // Two constants make only one row.
    for (std::size_t row = 0; row < out.size(); ++row) out[row] = combine(a.data()[row], right);
  } else if (a.is_constant()) {
    const T left = a[0];
    for (std::size_t row = 0; row < out.size(); ++row) out[row] = combine(left, b.data()[row]);
  } else {
    for (std::size_t row = 0; row < out.size(); ++row) {
      out[row] = combine(a.data()[row], b.data()[row]);
    }
  }
}

/// Sets every value of `result`, a flat vector whose NULL rows are marked already. The arguments
/// may hold anything in those rows.
using Fill = std::function<void(std::span<const Vector> args, Vector& result)>;

/// The kernel of a function that is NULL wherever one of its first `strict_args` arguments is. If
/// those are all constant, `fill` computes one row.
Kernel strict_kernel(Type type, std::size_t strict_args, Fill fill);

/// Keeps the text that a function makes for `result`, within limits. Throws kResourceLimit.
class TextStore {
 public:
  explicit TextStore(Vector& result);

  std::string_view add(std::string_view text);

 private:
  std::shared_ptr<StringHeap> heap_;
};

/// Throws kResourceLimit if a function may not make a string of this size.
void check_text_size(double bytes);
/// The same for all that it makes for one batch.
void check_batch_text_size(std::size_t bytes);

}  // namespace ogham
