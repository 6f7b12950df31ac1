#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/json_selector.h"
#include "formats/record_block.h"

namespace ogham {

/// Fields that are picked out of a record. They hide the record's own of the same names.
struct FlattenSpec {
  struct Field {
    std::string name;
    JsonSelector selector;
  };

  std::vector<Field> fields;
  bool discovers_fields = true;  // Whether the record's own may be discovered as dimensions.

  bool has_field(std::string_view name) const {
    return std::ranges::contains(fields, name, &Field::name);
  }
};

/// JSON objects: one on each line or, if the file starts that way, spread over lines or in an
/// array.
struct JsonFormat {
  bool only_lines = false;
  std::shared_ptr<const FlattenSpec> flatten;  // May be null.
  std::string encoding;                        // Of files. Empty for UTF-8.

  bool operator==(const JsonFormat&) const = default;
};

/// CSV, TSV and their kin. Lines end with LF, CRLF or CR. An empty field is NULL unless quoted.
struct DelimitedFormat {
  std::string delimiter = ",";
  bool quoted = true;  // As in RFC 4180. Otherwise a quotation mark is an ordinary character.
  std::string list_delimiter;  // Splits a field into several values. Empty for none.
  std::size_t skipped_lines = 0;
  std::vector<std::string> columns;                   // Empty if each file has a header.
  std::map<std::string, std::string> header_aliases;  // From a header's name to the field's.
  char decimal_mark = 0;  // If set, numbers are read as formats/marked_number.h says.
  std::string encoding;   // Of files. Empty for UTF-8.

  bool operator==(const DelimitedFormat&) const = default;
};

/// Files that hold columns of stated types.
struct ColumnarFormat {
  enum class Kind : std::uint8_t { kParquet, kOrc, kArrow };

  Kind kind = Kind::kParquet;
  bool binary_as_string = false;  // Otherwise bytes are read as Base64.
  std::shared_ptr<const FlattenSpec> flatten;

  /// Empty unless it is parquet, orc or arrow.
  static std::optional<ColumnarFormat> named(std::string_view type);
  /// That of a file which starts so, if any.
  static std::optional<ColumnarFormat> recognise(std::string_view start);
  /// Parquet, ORC or Arrow.
  std::string_view name() const;

  bool operator==(const ColumnarFormat&) const = default;
};

constexpr std::size_t kColumnarSignatureBytes = 32;
constexpr std::string_view kArrowFileMagic = "ARROW1";

using InputFormat = std::variant<JsonFormat, DelimitedFormat, ColumnarFormat>;

/// Empty for UTF-8, and for a format that is not text.
std::string encoding_of(const InputFormat& format);

/// Whether a field of that name is of use. Called from several threads.
using FieldFilter = std::function<bool(std::string_view name)>;

/// Reads the records of one file. Where a function takes `at_end`, `text` is the start of what is
/// left of the file, and `at_end` says whether it is all of it.
class RecordParser {
 public:
  /// Text that is given to parse() must be followed by so many bytes that can be read.
  static constexpr std::size_t kPaddingBytes = 64;

  struct Preamble {
    std::size_t bytes = 0;
    std::size_t lines = 0;
  };

  virtual ~RecordParser() = default;

  /// Reads whatever comes before the records; empty if it needs more text. Called first. Throws
  /// kInvalidInput.
  virtual std::optional<Preamble> start(std::string_view text, bool at_end) = 0;

  /// The length of the longest start of `text` that is certain to end where a record does.
  virtual std::size_t whole_records(std::string_view text) const = 0;

  /// Fills an empty block from whole records, which its cells may point into. Thread-safe.
  virtual void parse(std::string_view text, RecordBlock& block) const = 0;

  /// The same for several texts that are each whole, and have no preamble. Returns the line of the
  /// block at which each starts; no two share one.
  virtual std::vector<std::size_t> parse_each(std::span<const std::string_view> texts,
                                              RecordBlock& block) const = 0;
};

std::unique_ptr<RecordParser> make_parser(const JsonFormat& format, FieldFilter wanted);
std::unique_ptr<RecordParser> make_parser(const DelimitedFormat& format, FieldFilter wanted);
/// Only text has a parser.
std::unique_ptr<RecordParser> make_parser(const ColumnarFormat& format, const FieldFilter& wanted);

/// UTF-8 text may start with this, which is not part of it.
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// What is said of a record or a header in another encoding.
constexpr std::string_view kNotUtf8 =
    "the text is not UTF-8; convert it, or name a file's encoding, as with --encoding GBK";

}  // namespace ogham
