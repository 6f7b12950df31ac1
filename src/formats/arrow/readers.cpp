#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <ranges>
#include <set>
#include <stdexcept>
#include <utility>

#include <arrow/adapters/orc/adapter.h>
#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/chunked_array.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>

#include "base/error.h"
#include "formats/arrow/calls.h"
#include "formats/arrow/cells.h"
#include "formats/columnar.h"

namespace ogham {
namespace {

using namespace arrow_calls;

using RecordBatchPointer = std::shared_ptr<arrow::RecordBatch>;
using Input = std::shared_ptr<arrow::io::ReadableFile>;

// A slice is about as much work as a block of text.
constexpr std::int64_t kSliceBytes = 256 * 1024;
constexpr std::int64_t kSliceCells = 32 * 1024;
constexpr std::int64_t kSliceRowsMax = 4096;
constexpr std::int64_t kPageBufferBytes = 64 * 1024;

std::int64_t rows_in_slice(std::int64_t bytes, std::int64_t rows, std::int64_t columns) {
  const std::int64_t row_bytes = std::max<std::int64_t>(bytes / std::max<std::int64_t>(rows, 1), 1);
  const std::int64_t fitting =
      std::min(kSliceBytes / row_bytes, kSliceCells / std::max<std::int64_t>(columns, 1));
  return std::clamp<std::int64_t>(fitting, 1, kSliceRowsMax);
}

/// Gives a file's record batches in turn, and then null. They may have columns that are not wanted.
using NextBatch = std::function<RecordBatchPointer()>;

/// Gives a few rows of the wanted columns. It must be called once, and may be on any thread.
using LazyRows = std::function<RecordBatchPointer()>;
/// Empty at the end of the file.
using NextRows = std::function<LazyRows()>;

std::vector<int> wanted_columns(const arrow::Schema& schema, const FieldFilter& wanted) {
  std::vector<int> columns;
  std::set<std::string_view> names;
  for (int i = 0; i < schema.num_fields(); ++i) {
    const std::string& name = schema.field(i)->name();
    if (!wanted(name)) continue;
    if (!is_valid_utf8(name) || !names.insert(name).second) {
      fail(ErrorKind::kInvalidInput, "the name \"{}\" is repeated, or not UTF-8", excerpt(name));
    }
    columns.push_back(i);
  }
  return columns;
}

RecordBatchPointer validated(RecordBatchPointer batch) {
  check(batch->ValidateFull());  // Offsets come from the file, and so does text.
  return batch;
}

NextRows in_slices(NextBatch next_batch, FieldFilter wanted) {
  return [next_batch = std::move(next_batch), wanted = std::move(wanted),
          batch = RecordBatchPointer(), next_row = std::int64_t{0}] mutable -> LazyRows {
    while (!batch || next_row >= batch->num_rows()) {
      batch.reset();
      const RecordBatchPointer whole = next_batch();
      if (!whole) return {};
      batch = validated(checked(whole->SelectColumns(wanted_columns(*whole->schema(), wanted))));
      next_row = 0;
    }
    const std::int64_t count = rows_in_slice(0, batch->num_rows(), batch->num_columns());
    return
        [slice = batch->Slice(std::exchange(next_row, next_row + count), count)] { return slice; };
  };
}

std::unique_ptr<parquet::arrow::FileReader> open_parquet(const Input& input) {
  // Column chunks are read a page at a time, so a row group may be of any size.
  parquet::ReaderProperties properties(pool());
  properties.enable_buffered_stream();
  properties.set_buffer_size(kPageBufferBytes);
  properties.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties conversion(false);
  conversion.set_pre_buffer(false);
  conversion.set_arrow_extensions_enabled(true);
  conversion.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MILLI);  // Nanoseconds end in 2262.
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(input, properties));
  return checked(builder.memory_pool(pool())->properties(conversion)->Build());
}

/// A column can only be decoded in order. So each slice follows the one before it from column to
/// column, and several threads decode at once.
class ParquetSlices : public std::enable_shared_from_this<ParquetSlices> {
 public:
  ParquetSlices(const Input& input, const FieldFilter& wanted) : file_(open_parquet(input)) {
    std::shared_ptr<arrow::Schema> schema;
    check(file_->GetSchema(&schema));
    for (const int number : wanted_columns(*schema, wanted)) {
      Column& column = columns_.emplace_back(schema->field(number));
      check(file_->GetColumn(number, &column.reader));
    }
  }

  LazyRows next() {
    const parquet::FileMetaData& metadata = *file_->parquet_reader()->metadata();
    while (rows_left_in_group_ <= 0) {
      if (next_group_ == metadata.num_row_groups()) return {};
      const auto group = metadata.RowGroup(next_group_++);
      rows_left_in_group_ = group->num_rows();
      slice_rows_ =
          rows_in_slice(group->total_byte_size(), group->num_rows(), std::ssize(columns_));
    }
    const std::int64_t rows = std::min(slice_rows_, rows_left_in_group_);
    rows_left_in_group_ -= rows;
    return std::bind_front(&ParquetSlices::decode, shared_from_this(), next_slice_++, rows);
  }

 private:
  struct Column {
    std::shared_ptr<arrow::Field> field;
    std::unique_ptr<parquet::arrow::ColumnReader> reader;
    std::exception_ptr failure;
    std::atomic<std::uint32_t> next_slice = 0;

    std::shared_ptr<arrow::Array> read(std::int64_t rows) const {
      std::shared_ptr<arrow::ChunkedArray> values;
      check(reader->NextBatch(rows, &values));
      arrow::ArrayVector chunks = values->chunks();
      std::erase_if(chunks, [](const auto& chunk) { return chunk->length() == 0; });
      if (values->length() != rows) throw std::runtime_error("a column has too few values");
      return chunks.size() == 1 ? chunks.front() : checked(arrow::Concatenate(chunks, pool()));
    }
  };

  /// It takes its turn at every column even if one fails, or the next slice would wait for ever.
  RecordBatchPointer decode(std::uint32_t slice, std::int64_t rows) {
    arrow::FieldVector fields(columns_.size());
    arrow::ArrayVector arrays(columns_.size());
    std::exception_ptr failure;
    for (const auto [column, field, array] : std::views::zip(columns_, fields, arrays)) {
      for (std::uint32_t turn = column.next_slice; turn != slice; turn = column.next_slice) {
        column.next_slice.wait(turn);
      }
      try {
        if (!column.failure) {
          array = column.read(rows);
          field = column.field->WithType(array->type());
        }
      } catch (...) {
        column.failure = std::current_exception();
      }
      if (!failure) failure = column.failure;
      ++column.next_slice;
      column.next_slice.notify_all();
    }
    if (failure) std::rethrow_exception(failure);
    return validated(arrow::RecordBatch::Make(arrow::schema(fields), rows, std::move(arrays)));
  }

  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::deque<Column> columns_;
  int next_group_ = 0;
  std::int64_t rows_left_in_group_ = 0;
  std::int64_t slice_rows_ = 0;
  std::uint32_t next_slice_ = 0;
};

NextBatch read_orc(const Input& input, const FieldFilter& wanted) {
  const std::shared_ptr file = checked(arrow::adapters::orc::ORCFileReader::Open(input, pool()));
  std::vector<std::string> names = checked(file->ReadSchema())->field_names();
  const std::int64_t batch_rows =
      rows_in_slice(file->GetContentLength(), file->NumberOfRows(), std::ssize(names));
  std::erase_if(names, std::not_fn(wanted));
  // To ORC, a name with a point is a path. Without names, it reads every column.
  if (std::ranges::any_of(names, [](const std::string& name) { return name.contains('.'); })) {
    names.clear();
  }
  const auto batches = checked(file->GetRecordBatchReader(batch_rows, names));
  return [file, batches] { return checked(batches->Next()); };
}

NextBatch read_ipc(const Input& input) {
  arrow::ipc::IpcReadOptions options;
  options.memory_pool = pool();
  options.use_threads = false;
  if (checked(input->ReadAt(0, kArrowFileMagic.size()))->ToString() == kArrowFileMagic) {
    const auto file = checked(arrow::ipc::RecordBatchFileReader::Open(input, options));
    return [file, next = 0] mutable {
      return next < file->num_record_batches() ? checked(file->ReadRecordBatch(next++)) : nullptr;
    };
  }
  // Only its end marker tells a whole stream from one that was cut between two batches.
  constexpr std::string_view kEndMarker("\xFF\xFF\xFF\xFF\0\0\0\0", 8);
  const std::int64_t last = checked(input->GetSize()) - std::ssize(kEndMarker);
  if (last < 0 || checked(input->ReadAt(last, kEndMarker.size()))->ToString() != kEndMarker) {
    throw std::runtime_error("it is neither an IPC file nor a stream with its end marker");
  }
  check(input->Seek(0));
  const auto stream = checked(arrow::ipc::RecordBatchStreamReader::Open(input, options));
  return [stream] { return checked(stream->Next()); };
}

NextRows read_rows(const Input& input, ColumnarFormat::Kind kind, const FieldFilter& wanted) {
  if (kind == ColumnarFormat::Kind::kParquet) {
    return std::bind_front(&ParquetSlices::next, std::make_shared<ParquetSlices>(input, wanted));
  }
  const bool is_orc = kind == ColumnarFormat::Kind::kOrc;
  return in_slices(is_orc ? read_orc(input, wanted) : read_ipc(input), wanted);
}

/// `file` is its name and its format, as in "a.orc as ORC".
template <typename Work>
auto naming_the_file(std::string_view file, const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    fail(ErrorKind::kInvalidInput, "Cannot read {}: {}.", file,
         excerpt(as_clause(error.what()), 2 * kRecordExcerptBytes));
  }
}

class ArrowReader final : public ColumnarReader {
 public:
  ArrowReader(const File& file, const std::string& name, const ColumnarFormat& format,
              const FieldFilter& wanted)
      : file_(fmt::format("{} as {}", name, format.name())),
        binary_as_string_(format.binary_as_string),
        next_rows_(naming_the_file(file_, [&] {
          return read_rows(checked(arrow::io::ReadableFile::Open(copy_descriptor(file), pool())),
                           format.kind, wanted);
        })) {}

  Slice next() override {
    LazyRows lazy = naming_the_file(file_, next_rows_);
    if (!lazy) return {};
    return
        [lazy = std::move(lazy), file = file_, as_string = binary_as_string_](RecordBlock& block) {
          const RecordBatchPointer rows = naming_the_file(file, lazy);
          for (; std::cmp_less(block.lines, rows->num_rows()); ++block.lines) {
            block.rows.push_back({.line = block.lines});
          }
          for (int i = 0; i < rows->num_columns(); ++i) {
            block.columns.push_back(
                read_arrow_cells(rows->column_name(i), *rows->column(i), as_string, block));
          }
        };
  }

 private:
  std::string file_;
  bool binary_as_string_;
  NextRows next_rows_;
};

}  // namespace

ColumnarReader* ogham_new_columnar_reader(const File& file, const std::string& name,
                                          const ColumnarFormat& format, const FieldFilter& wanted) {
  return new ArrowReader(file, name, format, wanted);
}

}  // namespace ogham
