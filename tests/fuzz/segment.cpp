#include "segment/segment.h"

#include <functional>

#include "segment/writer.h"
#include "target.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

constexpr std::int64_t kSampleRows = 150;
// A few bytes can rightly stand for millions of equal rows, which would only be slow.
constexpr std::size_t kRowsMax = 100'000;

EncodedColumn column_of(const char* name, Type type, const std::function<Value(std::int64_t)>& at) {
  VectorBuilder builder(type);
  for (std::int64_t row = 0; row < kSampleRows; ++row) builder.append_value(at(row));
  return encode_column(name, builder.finish());
}

}  // namespace

std::vector<std::string> sample_inputs() {
  const EncodedColumn times = column_of("__time", kTimestampType, [](auto row) { return row * 9; });
  const std::vector others = {
      column_of("long", kLongType, [](auto row) { return row % 7 ? Value(row * row) : Value(); }),
      column_of("decimal", kDoubleType, [](auto row) { return row / 4.0; }),
      column_of("bits", kDoubleType, [](auto row) { return 1.0 / (row % 2 + 3); }),
      column_of("string", kStringType, [](auto row) { return std::to_string(row % 4 ? 0 : row); })};
  std::vector<std::string> files;
  files.reserve(others.size());
  for (const EncodedColumn& other : others) {
    files.push_back(write_segment_bytes(std::vector{times, other}));
  }
  return files;
}

void consume(std::string_view input) {
  const auto segment = open_segment_bytes(std::string(input), "input");
  if (segment->row_count() > kRowsMax) return;
  std::vector<std::uint64_t> bits((segment->row_count() + 63) / 64);
  for (const Field& field : segment->fields()) {
    const Column& column = *segment->find_column(field.name);
    column.read(Rows::range(0, segment->row_count())).flatten();
    if (column.index() == nullptr) continue;
    column.dictionary()->lower_bound("5");
    for (std::uint32_t id = 0; id < column.dictionary()->size(); ++id) {
      column.index()->add_rows(id, bits);
    }
  }
}

}  // namespace ogham
