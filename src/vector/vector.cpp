#include "vector/vector.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "base/error.h"
#include "vector/dictionary.h"

namespace ogham {
namespace {

std::size_t value_bytes(Type type) {
  return with_storage(type, []<typename T> { return sizeof(T); });
}

std::shared_ptr<void> allocate(std::size_t bytes) {
  // A SIMD store that straddles two lines of the cache costs as much as two.
  struct alignas(64) Line {
    std::array<char, 64> bytes;
  };
  constexpr std::size_t kAlignedBytesMin = 1024;
  if (bytes >= kAlignedBytesMin) {
    return std::make_shared_for_overwrite<Line[]>((bytes / sizeof(Line)) + 1);
  }
  return std::make_shared_for_overwrite<std::uint64_t[]>((bytes / sizeof(std::uint64_t)) + 1);
}

template <typename T>
void gather(std::span<const T> source, std::span<const std::uint32_t> rows, std::span<T> out) {
  for (std::size_t i = 0; i < rows.size(); ++i) out[i] = source[rows[i]];
}

}  // namespace

Vector Vector::flat(Type type, std::size_t size) {
  Vector vector;
  vector.type_ = type;
  vector.size_ = size;
  vector.data_ = allocate(size * value_bytes(type));
  return vector;
}

Vector Vector::constant(Type type, const Value& value, std::size_t size) {
  Vector vector = flat(type, 1);
  if (is_null(value)) {
    with_storage(type, [&]<typename T> { vector.mutable_values<T>()[0] = T{}; });
    vector.mutable_nulls()[0] = 1;
  } else if (type.storage() == Storage::kLong) {
    vector.mutable_values<std::int64_t>()[0] = std::get<std::int64_t>(value);
  } else if (type.storage() == Storage::kDouble) {
    vector.mutable_values<double>()[0] = std::get<double>(value);
  } else {
    auto text = std::make_shared<const std::string>(std::get<std::string>(value));
    vector.mutable_values<std::string_view>()[0] = *text;
    vector.retain(std::move(text));
  }
  vector.shape_ = Shape::kConstant;
  vector.size_ = size;
  return vector;
}

Vector Vector::encoded(std::shared_ptr<const Dictionary> dictionary, std::size_t size) {
  Vector vector;
  vector.type_ = dictionary->type();
  vector.shape_ = Shape::kDictionary;
  vector.size_ = size;
  vector.data_ = allocate(size * sizeof(std::uint32_t));
  vector.dictionary_ = std::move(dictionary);
  return vector;
}

Vector Vector::list(Type type, std::span<const std::uint32_t> offsets, Vector elements) {
  ensure(!offsets.empty() && offsets.back() == elements.size(), "list offsets miss its elements");
  Vector vector;
  vector.type_ = type;
  vector.shape_ = Shape::kList;
  vector.size_ = offsets.size() - 1;
  vector.data_ = allocate(offsets.size_bytes());
  std::ranges::copy(offsets, static_cast<std::uint32_t*>(vector.data_.get()));
  vector.elements_ = std::make_shared<const Vector>(std::move(elements));
  return vector;
}

std::span<std::uint8_t> Vector::mutable_nulls() {
  if (!nulls_) nulls_ = std::make_shared<std::uint8_t[]>(entries());
  return {nulls_.get(), entries()};
}

void Vector::retain(std::shared_ptr<const void> owner) {
  if (!owner || owner == string_owner_) return;
  if (string_owner_) {
    using Owners = std::pair<std::shared_ptr<const void>, std::shared_ptr<const void>>;
    owner = std::make_shared<const Owners>(std::move(string_owner_), std::move(owner));
  }
  string_owner_ = std::move(owner);
}

Vector Vector::flatten() const {
  if (shape_ == Shape::kFlat) return *this;
  if (shape_ == Shape::kDictionary) return dictionary_->decode(Rows::list(ids()));
  if (shape_ == Shape::kList) {
    Vector result = *this;
    result.elements_ = std::make_shared<const Vector>(elements_->flatten());
    return result;
  }
  Vector result = flat(type_, size_);
  with_storage(type_,
               [&]<typename T> { std::ranges::fill(result.mutable_values<T>(), values<T>()[0]); });
  if (nulls_ && nulls_[0] != 0) std::ranges::fill(result.mutable_nulls(), 1);
  result.retain_strings_of(*this);
  return result;
}

Vector Vector::take(Rows rows) const {
  if (shape_ == Shape::kList) return take_from_list(rows);
  if (shape_ == Shape::kConstant || rows.is_range()) return view_of(rows);
  if (shape_ == Shape::kDictionary) {
    Vector result = encoded(dictionary_, rows.size());
    gather(ids(), rows.numbers(), result.mutable_ids());
    return result;
  }
  Vector result = flat(type_, rows.size());
  with_storage(
      type_, [&]<typename T> { gather(values<T>(), rows.numbers(), result.mutable_values<T>()); });
  if (nulls_) gather(nulls(), rows.numbers(), result.mutable_nulls());
  result.retain_strings_of(*this);
  return result;
}

Vector Vector::view_of(Rows range) const {
  Vector view = *this;
  view.size_ = range.size();
  if (shape_ == Shape::kConstant || range.empty() || range[0] == 0) return view;
  const std::size_t width =
      shape_ == Shape::kDictionary ? sizeof(std::uint32_t) : value_bytes(type_);
  view.data_ = {data_, static_cast<char*>(data_.get()) + (range[0] * width)};
  if (nulls_) view.nulls_ = {nulls_, nulls_.get() + range[0]};
  return view;
}

Vector Vector::take_from_list(Rows rows) const {
  std::vector<std::uint32_t> new_offsets = {0};
  std::vector<std::uint32_t> kept;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::uint32_t at = offsets()[rows[i]]; at < offsets()[rows[i] + 1]; ++at) {
      kept.push_back(at);
    }
    ensure(kept.size() <= std::numeric_limits<std::uint32_t>::max(), "a list is too long");
    new_offsets.push_back(static_cast<std::uint32_t>(kept.size()));
  }
  Vector result = list(type_, new_offsets, elements_->take(Rows::list(kept)));
  if (nulls_) {
    for (std::size_t i = 0; i < rows.size(); ++i) result.mutable_nulls()[i] = nulls()[rows[i]];
  }
  return result;
}

Vector Vector::with_type(Type type) const {
  ensure(shape_ != Shape::kDictionary && type.storage() == type_.storage(), "cannot retype");
  Vector result = *this;
  result.type_ = type;
  if (is_multi_value()) {
    result.elements_ = std::make_shared<const Vector>(elements_->with_type(type));
  }
  return result;
}

Vector Vector::with_dictionary(std::shared_ptr<const Dictionary> dictionary) const {
  Vector result = *this;
  result.type_ = dictionary->type();
  result.dictionary_ = std::move(dictionary);
  return result;
}

Value Vector::value_at(std::size_t row) const {
  ensure(shape_ != Shape::kList, "a list has no single value");
  if (shape_ == Shape::kDictionary) {
    return dictionary_->decode(Rows::range(ids()[row], 1)).value_at(0);
  }
  const std::size_t entry = shape_ == Shape::kConstant ? 0 : row;
  if (nulls_ && nulls()[entry] != 0) return {};
  if (type_.storage() == Storage::kLong) return values<std::int64_t>()[entry];
  if (type_.storage() == Storage::kDouble) return values<double>()[entry];
  return std::string(values<std::string_view>()[entry]);
}

std::size_t Vector::memory_bytes() const {
  if (shape_ == Shape::kDictionary) return ids().size_bytes();
  if (shape_ == Shape::kList) return offsets().size_bytes() + elements_->memory_bytes();
  std::size_t bytes = (entries() * value_bytes(type_)) + nulls().size();
  if (type_.storage() == Storage::kString) {
    for (const std::string_view text : values<std::string_view>()) bytes += text.size();
  }
  return bytes;
}

}  // namespace ogham
