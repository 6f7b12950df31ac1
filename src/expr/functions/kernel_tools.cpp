#include "expr/functions/kernel_tools.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "vector/string_heap.h"

namespace ogham {
namespace {

constexpr std::size_t kTextBytesMax = 64 << 20;
constexpr std::size_t kBatchTextBytesMax = 512 << 20;

bool is_constant(const Vector& vector) {
  return vector.shape() == Vector::Shape::kConstant;
}

void add_nulls(std::span<const std::uint8_t> from, std::span<std::uint8_t> to) {
  for (std::size_t row = 0; row < to.size(); ++row) to[row] |= from[row];
}

}  // namespace

Kernel strict_kernel(Type type, std::size_t strict_args, Fill fill) {
  return
      [type, strict_args, fill = std::move(fill)](std::span<const Vector> args, std::size_t rows) {
        const std::span<const Vector> strict = args.first(strict_args);
        const auto is_null_constant = [](const Vector& arg) {
          return is_constant(arg) && is_null_at(arg, 0);
        };
        if (rows == 0 || std::ranges::any_of(strict, is_null_constant)) {
          return Vector::constant(type, {}, rows);
        }
        const bool constant = std::ranges::all_of(strict, is_constant);
        Vector result = Vector::flat(type, constant ? 1 : rows);
        for (const Vector& arg : strict) {
          if (!is_constant(arg) && !arg.nulls().empty())
            add_nulls(arg.nulls(), result.mutable_nulls());
        }
        fill(args, result);
        return constant ? Vector::constant(type, result.value_at(0), rows) : result;
      };
}

TextStore::TextStore(Vector& result) : heap_(std::make_shared<StringHeap>()) {
  result.retain(heap_);
}

std::string_view TextStore::add(std::string_view text) {
  check_batch_text_size(heap_->memory_bytes());
  return heap_->add(text);
}

void check_batch_text_size(std::size_t bytes) {
  if (bytes <= kBatchTextBytesMax) return;
  fail(ErrorKind::kResourceLimit,
       "A function made more than {} of text for one batch of rows. Make its results shorter.",
       format_bytes(kBatchTextBytesMax));
}

void check_text_size(double bytes) {
  if (bytes <= kTextBytesMax) return;
  fail(ErrorKind::kResourceLimit,
       "A function would make a string of more than {}. Make its result shorter.",
       format_bytes(kTextBytesMax));
}

}  // namespace ogham
