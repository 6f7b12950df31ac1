#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "segment/layout.h"
#include "vector/vector.h"

// A segment is written in two steps: encode each column, on as many threads as you like, then put
// the columns together. The same rows always give the same bytes.

namespace ogham {

/// A column ready to be written.
struct EncodedColumn {
  ColumnLayout layout;
  std::size_t rows = 0;
  std::vector<std::string> parts;    // In the layout's order, and padded.
  std::vector<EncodedColumn> paths;  // Of a JSON column: see segment/path_columns.h.
};

/// Encodes a vector of any shape, and of any type but NULL, BOOLEAN and DATE. Only strings, arrays
/// and the paths of JSON get the index.
EncodedColumn encode_column(std::string name, const Vector& values, bool indexed = true);

/// A column of strings, or of any type that is stored as bytes, that is already in ids.
struct StringRows {
  std::span<const std::string_view> strings;  // Distinct, in byte order, and all in use.
  bool has_null = false;                      // If so, it is id 0 and the strings count from 1.
  std::span<const std::uint32_t> ids;
  std::span<const std::uint32_t> offsets;  // As in Vector::list; empty if each row has one id.
  Type type = kStringType;
};

/// What is stored beside a column's values only to make queries faster.
struct Shortcuts {
  bool index = false;
  bool paths = false;  // Of JSON.
};

EncodedColumn encode_strings(std::string name, const StringRows& rows, Shortcuts shortcuts);

/// Puts columns together one at a time, so that they need not all be in memory.
class SegmentWriter {
 public:
  /// `write` gets the file's bytes, in order.
  explicit SegmentWriter(std::function<void(std::string_view)> write);

  /// The first column is kTimeColumn, in ascending order.
  void add(const EncodedColumn& column);
  void finish();

 private:
  std::function<void(std::string_view)> write_;
  SegmentLayout layout_;
};

/// Creates the file, without syncing it.
void write_segment(const std::string& path, std::span<const EncodedColumn> columns);

/// The same, for open_segment_bytes.
std::string write_segment_bytes(std::span<const EncodedColumn> columns);

}  // namespace ogham
