#include "vector/vector_builder.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.h"

namespace ogham {

VectorBuilder::VectorBuilder(Type type) : type_(type) {}

std::size_t VectorBuilder::size() const {
  if (offsets_.empty()) return nulls_.size();
  return offsets_.size() - 1 + (nulls_.size() - offsets_.back());
}

std::size_t VectorBuilder::memory_bytes() const {
  return (longs_.capacity() * sizeof(std::int64_t)) + (doubles_.capacity() * sizeof(double)) +
         (strings_.capacity() * sizeof(std::string_view)) + nulls_.capacity() +
         (offsets_.capacity() * sizeof(std::uint32_t)) + (heap_ ? heap_->memory_bytes() : 0);
}

void VectorBuilder::append(std::int64_t value) {
  longs_.push_back(value);
  nulls_.push_back(0);
}

void VectorBuilder::append(double value) {
  doubles_.push_back(value);
  nulls_.push_back(0);
}

void VectorBuilder::append(std::string_view value) {
  if (!heap_) heap_ = std::make_shared<StringHeap>();
  strings_.push_back(heap_->add(value));
  nulls_.push_back(0);
}

void VectorBuilder::append_null() {
  with_storage(type_, [this]<typename T> { append(T{}); });
  nulls_.back() = 1;
}

void VectorBuilder::append_value(const Value& value) {
  if (is_null(value)) {
    append_null();
  } else if (type_.storage() == Storage::kLong) {
    append(std::get<std::int64_t>(value));
  } else if (type_.storage() == Storage::kDouble) {
    append(std::get<double>(value));
  } else {
    append(std::string_view(std::get<std::string>(value)));
  }
}

void VectorBuilder::append_rows(const Vector& rows) {
  ensure(rows.type().storage() == type_.storage() &&
             (rows.is_multi_value() || rows.shape() != Vector::Shape::kList),
         "appending rows of another type");
  if (!rows.is_multi_value()) {
    append_flat(rows.flatten());
    return;
  }
  extend_offsets_to(nulls_.size());
  const std::uint32_t base = offsets_.back();
  append_flat(rows.elements().flatten());
  for (const std::uint32_t offset : rows.offsets().subspan(1)) offsets_.push_back(base + offset);
}

void VectorBuilder::append_flat(const Vector& rows) {
  const std::size_t first = nulls_.size();
  if (type_.storage() == Storage::kLong) {
    longs_.append_range(rows.values<std::int64_t>());
  } else if (type_.storage() == Storage::kDouble) {
    doubles_.append_range(rows.values<double>());
  } else {
    for (const std::string_view text : rows.values<std::string_view>()) append(text);
  }
  nulls_.resize(first + rows.size());
  std::ranges::copy(rows.nulls(), std::span(nulls_).subspan(first).begin());
}

void VectorBuilder::join_last(std::size_t count) {
  if (count == 1) return;
  extend_offsets_to(nulls_.size() - count);
  offsets_.push_back(static_cast<std::uint32_t>(nulls_.size()));
}

void VectorBuilder::extend_offsets_to(std::size_t element) {
  ensure(element < std::numeric_limits<std::uint32_t>::max(), "a list is too long");
  if (offsets_.empty()) offsets_.push_back(0);
  while (offsets_.back() < element) offsets_.push_back(offsets_.back() + 1);
}

Vector VectorBuilder::finish() {
  Vector result = Vector::flat(type_, nulls_.size());
  if (type_.storage() == Storage::kLong) {
    std::ranges::copy(longs_, result.mutable_values<std::int64_t>().begin());
  } else if (type_.storage() == Storage::kDouble) {
    std::ranges::copy(doubles_, result.mutable_values<double>().begin());
  } else {
    std::ranges::copy(strings_, result.mutable_values<std::string_view>().begin());
    result.retain(std::move(heap_));
  }
  if (std::ranges::contains(nulls_, 1)) std::ranges::copy(nulls_, result.mutable_nulls().begin());
  if (size() < nulls_.size()) {
    extend_offsets_to(nulls_.size());
    result = Vector::list(type_, offsets_, std::move(result));
  }
  *this = VectorBuilder(type_);
  return result;
}

Vector concatenate(Type type, std::span<const Vector> pieces) {
  if (std::ranges::any_of(pieces, &Vector::is_multi_value)) {
    VectorBuilder builder(type);
    for (const Vector& piece : pieces) builder.append_rows(piece);
    return builder.finish();
  }

  std::size_t rows = 0;
  for (const Vector& piece : pieces) rows += piece.size();
  Vector whole = Vector::flat(type, rows);
  const auto heap = type.storage() == Storage::kString ? std::make_shared<StringHeap>() : nullptr;
  whole.retain(heap);
  std::size_t first = 0;
  for (const Vector& piece : pieces) {
    const Vector flat = piece.flatten();
    with_storage(type, [&]<typename T> {
      const std::span<T> out = whole.mutable_values<T>().subspan(first, flat.size());
      std::ranges::copy(flat.values<T>(), out.begin());
      if constexpr (std::is_same_v<T, std::string_view>) {
        for (std::string_view& text : out) text = heap->add(text);
      }
    });
    if (std::ranges::contains(flat.nulls(), 1)) {
      std::ranges::copy(flat.nulls(), whole.mutable_nulls().subspan(first).begin());
    }
    first += flat.size();
  }
  return whole;
}

}  // namespace ogham
