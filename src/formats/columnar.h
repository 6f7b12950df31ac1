#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "formats/byte_stream.h"
#include "formats/input_format.h"
#include "vector/batch.h"

// Parquet, ORC and Arrow IPC. Apache Arrow does the work, in a module that is loaded on first use.

namespace ogham {

/// Reads one file, a few rows at a time.
class ColumnarReader {
 public:
  /// Fills an empty block, on any thread. A row's number stands for its line. Each must be called
  /// at once, as it may wait for those before it. Throws as next() does.
  using Slice = std::function<void(RecordBlock&)>;

  virtual ~ColumnarReader() = default;

  /// Empty at the end. Throws kInvalidInput, naming the file, if that is damaged.
  virtual Slice next() = 0;
};

/// `stream` must be of a file that is not compressed as a whole. `name` is for messages.
std::unique_ptr<ColumnarReader> open_columnar(std::unique_ptr<ByteStream> stream,
                                              const std::string& name, const ColumnarFormat& format,
                                              const FieldFilter& wanted);

/// Writes one file. It is whole only after finish().
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  virtual void write(const Batch& batch) = 0;
  virtual void finish() = 0;
};

/// `file` must outlive the writer.
std::unique_ptr<TableWriter> make_parquet_writer(const std::vector<Field>& fields, File& file);

/// The module's two functions. Their callers own the results.
extern "C" ColumnarReader* ogham_new_columnar_reader(const File& file, const std::string& name,
                                                     const ColumnarFormat& format,
                                                     const FieldFilter& wanted);
extern "C" TableWriter* ogham_new_parquet_writer(const std::vector<Field>& fields, File& file);

}  // namespace ogham
