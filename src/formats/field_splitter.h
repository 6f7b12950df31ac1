#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/input_format.h"
#include "vector/string_heap.h"

namespace ogham {

/// One record of delimited text.
struct SplitRecord {
  enum class Fault : std::uint8_t { kNone, kTextAfterQuote, kUnclosedQuote };

  std::string_view text;     // Without its line break.
  std::vector<Cell> fields;  // Text or NULL. None for an empty line.
  std::size_t lines = 0;
  Fault fault = Fault::kNone;

  std::size_t filled_fields() const;
};

/// Cuts delimited text into records and fields. A quotation mark is special only at the start of a
/// field, as it is for spreadsheets.
class FieldSplitter {
 public:
  /// Fields point into `text`, or into `heap` if they had doubled quotation marks.
  FieldSplitter(std::string_view text, const DelimitedFormat& format, StringHeap& heap);

  /// What has not been read yet.
  std::string_view rest() const { return text_.substr(position_); }

  /// Reads a record, which is valid until the next call. There must be text left.
  const SplitRecord& next();

  /// Passes over one line, whatever it holds.
  void skip_line();

  /// The length of the records of `text` that end with a whole line break. Much faster than
  /// splitting them.
  static std::size_t whole_records(std::string_view text, const DelimitedFormat& format);

 private:
  std::string_view read_to_field_end();
  Cell read_quoted_field();
  void skip_line_break();

  std::string_view text_;
  std::size_t position_ = 0;
  std::string_view delimiter_;
  bool quoted_;
  StringHeap* heap_;
  SplitRecord record_;
};

}  // namespace ogham
