#pragma once

#include <exception>
#include <generator>
#include <optional>
#include <utility>

namespace ogham {

/// Reads a generator, which starts to run at the first call of next().
template <typename T>
class Generated {
 public:
  explicit Generated(std::generator<T> items) : items_(catching(std::move(items), &failure_)) {}
  Generated(const Generated&) = delete;
  Generated& operator=(const Generated&) = delete;

  /// Nothing at the end, however often it is asked.
  std::optional<T> next() {
    if (!position_) {
      position_ = items_.begin();
    } else if (*position_ != items_.end()) {
      ++*position_;
    }
    if (*position_ != items_.end()) return **position_;
    if (failure_) std::rethrow_exception(failure_);
    return std::nullopt;
  }

 private:
  /// An exception that leaves the outermost generator does so in mid-resumption, after which code
  /// that clang has optimised destroys the frame wrongly. Nested generators end in good order.
  static std::generator<T> catching(std::generator<T> items, std::exception_ptr* failure) {
    try {
      co_yield std::ranges::elements_of(std::move(items));
    } catch (...) {
      *failure = std::current_exception();
    }
  }

  std::exception_ptr failure_;
  std::generator<T> items_;
  std::optional<std::ranges::iterator_t<std::generator<T>>> position_;
};

}  // namespace ogham
