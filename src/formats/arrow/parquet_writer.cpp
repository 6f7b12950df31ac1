#include <exception>
#include <functional>
#include <utility>

#include <arrow/builder.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/table_builder.h>
#include <parquet/arrow/writer.h>

#include "base/error.h"
#include "formats/arrow/calls.h"
#include "formats/columnar.h"
#include "vector/nested_text.h"
#include "vector/nested_vectors.h"

namespace ogham {
namespace {

using namespace arrow_calls;

constexpr std::size_t kRowGroupBytes = std::size_t{32} << 20;

std::shared_ptr<arrow::DataType> arrow_type_of(Type type) {
  if (type.is_array()) return arrow::list(arrow_type_of(type.element()));
  if (type.is_state()) return arrow::binary();
  if (type == kBooleanType) return arrow::boolean();
  if (type == kTimestampType || type == kDateType) {
    return arrow::timestamp(arrow::TimeUnit::MILLI, "UTC");
  }
  if (type == kFloatType) return arrow::float32();
  if (type == kDoubleType) return arrow::float64();
  return type.storage() == Storage::kLong ? arrow::int64() : arrow::utf8();
}

template <typename Builder, typename T>
void append(arrow::ArrayBuilder& builder, const T& value) {
  check(static_cast<Builder&>(builder).Append(value));
}

void append_value(Nested value, Type type, arrow::ArrayBuilder& builder) {
  if (value.is_null()) {
    check(builder.AppendNull());
  } else if (type.is_array()) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    check(list.Append());
    for (const Nested item : value) append_value(item, type.element(), *list.value_builder());
  } else if (type == kJsonType || value.is_array()) {
    ensure(type == kJsonType || type == kStringType, "only text can have several values");
    append<arrow::BinaryBuilder>(builder, to_json(value));
  } else if (type.storage() == Storage::kString) {
    append<arrow::BinaryBuilder>(builder, value.as_string());
  } else if (type == kBooleanType) {
    append<arrow::BooleanBuilder>(builder, value.as_long() != 0);
  } else if (type == kTimestampType || type == kDateType) {
    append<arrow::TimestampBuilder>(builder, value.as_long());
  } else if (type == kFloatType) {
    append<arrow::FloatBuilder>(builder, static_cast<float>(value.as_double()));
  } else if (type == kDoubleType) {
    append<arrow::DoubleBuilder>(builder, value.as_double());
  } else {
    append<arrow::Int64Builder>(builder, value.as_long());
  }
}

class ParquetWriter final : public TableWriter {
 public:
  ParquetWriter(std::vector<Field> fields, const File& file)
      : fields_(std::move(fields)), path_(file.path()) {
    arrow::FieldVector columns;
    for (const Field& field : fields_) {
      columns.push_back(arrow::field(field.name, arrow_type_of(field.type)));
    }
    const auto schema = arrow::schema(std::move(columns));
    parquet::WriterProperties::Builder properties;
    properties.memory_pool(pool())->compression(parquet::Compression::ZSTD)->enable_page_checksum();
    naming_the_file([&] {
      builder_ = checked(arrow::RecordBatchBuilder::Make(schema, pool()));
      writer_ = checked(parquet::arrow::FileWriter::Open(
          *schema, pool(), checked(arrow::io::FileOutputStream::Open(copy_descriptor(file))),
          properties.build()));
    });
  }

  void write(const Batch& batch) override {
    naming_the_file([&] {
      for (int i = 0; i < builder_->num_fields(); ++i) {
        const Vector column = batch.columns[i].flatten();
        add_column(column.type().is_state() ? column.with_type(kStringType) : column,
                   fields_[i].type, *builder_->GetField(i));
      }
      if (group_bytes_ >= kRowGroupBytes) {
        check(writer_->NewBufferedRowGroup());
        group_bytes_ = 0;
      }
      check(writer_->WriteRecordBatch(*checked(builder_->Flush())));
    });
  }

  void finish() override {
    naming_the_file([this] { check(writer_->Close()); });
  }

 private:
  void add_column(const Vector& column, Type type, arrow::ArrayBuilder& builder) {
    std::string packed;
    NestedWriter writer(packed);
    for (std::size_t row = 0; row < column.size(); ++row) {
      packed.clear();
      pack_one_or_several(column, row, writer);
      append_value(Nested(packed), type, builder);
      group_bytes_ += packed.size();
    }
  }

  void naming_the_file(const std::function<void()>& work) const {
    try {
      work();
    } catch (const std::exception& error) {
      fail(ErrorKind::kIo, "Cannot write {}: {}.", path_, error.what());
    }
  }

  std::vector<Field> fields_;
  std::string path_;
  std::unique_ptr<arrow::RecordBatchBuilder> builder_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  std::size_t group_bytes_ = 0;  // A row group is in memory until it ends.
};

}  // namespace

TableWriter* ogham_new_parquet_writer(const std::vector<Field>& fields, File& file) {
  return new ParquetWriter(fields, file);
}

}  // namespace ogham
