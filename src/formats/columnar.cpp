#include "formats/columnar.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/module.h"
#include "formats/nested_cells.h"

namespace ogham {
namespace {

template <typename Function>
Function* find_arrow_function(const char* name) {
  return reinterpret_cast<Function*>(
      find_in_module("libogham_arrow.so", name, "Each of Parquet, ORC and Arrow"));
}

/// Whether the selector can lead into the record's field of that name.
bool reads_field(const JsonSelector& selector, std::string_view name) {
  if (selector.start.steps.empty()) return true;
  const auto* key = std::get_if<std::string>(&selector.start.steps.front());
  return key != nullptr && *key == name;
}

CellColumn select_cells(const FlattenSpec::Field& field, RecordBlock& block) {
  const JsonSelector& selector = field.selector;
  std::vector<const CellColumn*> inputs;
  for (const CellColumn& column : block.columns) {
    if (reads_field(selector, column.name)) inputs.push_back(&column);
  }
  CellColumn selected = {.name = field.name};
  if (selector.is_plain() && selector.start.steps.size() == 1 && !inputs.empty()) {
    selected.cells = inputs.front()->cells;
    selected.file_type = inputs.front()->file_type;
    return selected;
  }
  std::string record;
  for (std::size_t row = 0; row < block.rows.size(); ++row) {
    record.clear();
    NestedWriter writer(record);
    writer.begin_object();
    for (const CellColumn* input : inputs) {
      writer.add(std::string_view(input->name));
      pack_cell(input->cells[row], block, writer);
    }
    writer.end();
    const Nested start = selector.start.find_in(Nested(record));
    selected.cells.push_back(selector.is_plain() || start.is_null()
                                 ? unpack_cell(start, block)
                                 : unpack_cell(Nested(selector.select(start)), block));
  }
  return selected;
}

void flatten(const FlattenSpec& spec, const FieldFilter& wanted, RecordBlock& block) {
  std::vector<CellColumn> columns;
  for (const FlattenSpec::Field& field : spec.fields) {
    if (wanted(field.name)) columns.push_back(select_cells(field, block));
  }
  for (CellColumn& column : block.columns) {
    if (!wanted(column.name) || spec.has_field(column.name)) continue;
    column.is_discoverable = spec.discovers_fields;
    columns.push_back(std::move(column));
  }
  block.columns = std::move(columns);
}

/// Keeps the file open, and applies the flattenSpec.
class FlatteningReader final : public ColumnarReader {
 public:
  FlatteningReader(std::unique_ptr<ByteStream> stream, const std::string& name,
                   const ColumnarFormat& format, FieldFilter wanted)
      : stream_(std::move(stream)), spec_(format.flatten), wanted_(std::move(wanted)) {
    const auto open =
        find_arrow_function<decltype(ogham_new_columnar_reader)>("ogham_new_columnar_reader");
    reader_.reset(
        open(*stream_->file(), name, format, std::bind_front(&FlatteningReader::needs, this)));
  }

  Slice next() override {
    Slice slice = reader_->next();
    if (!slice || !spec_) return slice;
    return [slice = std::move(slice), spec = spec_, wanted = wanted_](RecordBlock& block) {
      slice(block);
      flatten(*spec, wanted, block);
    };
  }

 private:
  bool needs(std::string_view column) const {
    const auto reads_it = [&](const FlattenSpec::Field& field) {
      return wanted_(field.name) && reads_field(field.selector, column);
    };
    return wanted_(column) || (spec_ && std::ranges::any_of(spec_->fields, reads_it));
  }

  std::unique_ptr<ByteStream> stream_;
  std::shared_ptr<const FlattenSpec> spec_;
  FieldFilter wanted_;
  std::unique_ptr<ColumnarReader> reader_;
};

}  // namespace

std::unique_ptr<ColumnarReader> open_columnar(std::unique_ptr<ByteStream> stream,
                                              const std::string& name, const ColumnarFormat& format,
                                              const FieldFilter& wanted) {
  if (stream->file() == nullptr) {
    fail(ErrorKind::kUnsupported, "{} must be a whole file to be read as {}.", name, format.name());
  }
  return std::make_unique<FlatteningReader>(std::move(stream), name, format, wanted);
}

std::unique_ptr<TableWriter> make_parquet_writer(const std::vector<Field>& fields, File& file) {
  const auto make =
      find_arrow_function<decltype(ogham_new_parquet_writer)>("ogham_new_parquet_writer");
  return std::unique_ptr<TableWriter>(make(fields, file));
}

}  // namespace ogham
