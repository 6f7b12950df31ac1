#include "vector/batch.h"

#include <algorithm>
#include <functional>

#include "base/wire.h"

namespace ogham {
namespace {

template <typename T>
void write_span(WireWriter& writer, std::span<const T> items) {
  writer.write(std::string_view(reinterpret_cast<const char*>(items.data()), items.size_bytes()));
}

template <typename T>
void copy_bytes(std::string_view bytes, std::span<T> items) {
  if (bytes.size() != items.size_bytes()) WireReader::fail_malformed();
  bytes.copy(reinterpret_cast<char*>(items.data()), bytes.size());
}

std::string_view read_span(WireReader& reader) {
  return reader.read_bytes(reader.read_count());
}

Vector read_flat(WireReader& reader, Type type, std::size_t size) {
  Vector vector = Vector::flat(type, size);
  if (type.storage() != Storage::kString) {
    copy_bytes(read_span(reader), vector.mutable_values<std::int64_t>());
    return vector;
  }
  std::vector<std::uint32_t> sizes(size);
  copy_bytes(read_span(reader), std::span(sizes));
  auto bytes = std::make_shared<const std::string>(read_span(reader));
  std::string_view rest = *bytes;
  const std::span<std::string_view> texts = vector.mutable_values<std::string_view>();
  for (std::size_t row = 0; row < size; ++row) {
    if (sizes[row] > rest.size()) WireReader::fail_malformed();
    texts[row] = rest.substr(0, sizes[row]);
    rest.remove_prefix(sizes[row]);
  }
  vector.retain(std::move(bytes));
  return vector;
}

/// Their sizes, and then all their bytes.
void write_texts(WireWriter& writer, std::span<const std::string_view> texts) {
  std::vector<std::uint32_t> sizes(texts.size());
  std::ranges::transform(texts, sizes.begin(), &std::string_view::size);
  write_span<std::uint32_t>(writer, sizes);
  std::string bytes(std::ranges::fold_left(sizes, std::size_t{0}, std::plus()), '\0');
  char* next = bytes.data();
  for (const std::string_view text : texts) next += text.copy(next, text.size());
  writer.write(bytes);
}

Vector read_list(WireReader& reader, Type type, std::size_t size) {
  std::vector<std::uint32_t> offsets(size + 1);
  copy_bytes(read_span(reader), std::span(offsets));
  auto elements = reader.read<Vector>();
  const bool rows_are_filled = std::ranges::adjacent_find(offsets) == offsets.end();
  if (offsets.front() != 0 || offsets.back() != elements.size() ||
      !std::ranges::is_sorted(offsets) || elements.type().kind != type.kind ||
      (type.array_depth == 0 && !rows_are_filled)) {
    WireReader::fail_malformed();
  }
  return Vector::list(type, offsets, std::move(elements));
}

}  // namespace

Batch Batch::take(Rows selected) const {
  Batch result = {.rows = selected.size()};
  result.columns.reserve(columns.size());
  for (const Vector& column : columns) result.columns.push_back(column.take(selected));
  return result;
}

std::size_t Batch::memory_bytes() const {
  std::size_t bytes = 0;
  for (const Vector& column : columns) bytes += column.memory_bytes();
  return bytes;
}

void to_wire(WireWriter& writer, const Vector& vector) {
  const Vector flat = vector.flatten();
  const bool is_list = flat.shape() == Vector::Shape::kList;
  writer.write(flat.type());
  writer.write(is_list);
  writer.write<std::uint64_t>(flat.size());
  if (is_list) {
    write_span(writer, flat.offsets());
    writer.write(flat.elements());
  } else if (flat.type().storage() == Storage::kString) {
    write_texts(writer, flat.values<std::string_view>());
  } else {
    write_span(writer, flat.values<std::int64_t>());
  }
  write_span(writer, flat.nulls());
}

void from_wire(WireReader& reader, Vector& vector) {
  const auto type = reader.read<Type>();
  const bool is_list = reader.read<bool>();
  const std::size_t size = reader.read_count();
  vector = is_list ? read_list(reader, type, size) : read_flat(reader, type, size);
  const std::string_view nulls = read_span(reader);
  if (!nulls.empty()) copy_bytes(nulls, vector.mutable_nulls());
}

void to_wire(WireWriter& writer, const Batch& batch) {
  writer.write<std::uint64_t>(batch.rows);
  writer.write(batch.columns);
}

void from_wire(WireReader& reader, Batch& batch) {
  batch.rows = reader.read<std::uint64_t>();
  reader.read(batch.columns);
  for (const Vector& column : batch.columns) {
    if (column.size() != batch.rows) WireReader::fail_malformed();
  }
}

}  // namespace ogham
