#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time_zone.h"
#include "vector/batch.h"

namespace ogham {

/// The result formats of Druid's SQL API.
enum class ResultFormat : std::uint8_t { kObject, kArray, kObjectLines, kArrayLines, kCsv };

/// Takes object, array, objectLines, arrayLines or csv, in any case. Throws kInvalidInput.
ResultFormat parse_result_format(std::string_view name);

/// The media type of a reply in this format.
std::string_view content_type(ResultFormat format);

struct ResultOptions {
  ResultFormat format = ResultFormat::kObject;
  bool header = false;
  bool types_header = false;  // This and the next need `header`.
  bool sql_types_header = false;
  bool stringify_arrays = true;    // An array is JSON inside a string, as JSON always is.
  bool quotes_empty_text = false;  // In CSV, to tell it from NULL.
  TimeZone time_zone;
};

/// Turns one result into text, piece by piece. For one thread at a time. A reply that fails
/// half-way must not get finish(), so that clients can tell it from a whole one.
class ResultWriter {
 public:
  /// Throws kInvalidInput if the options ask for type headers without `header`.
  ResultWriter(std::vector<Field> fields, ResultOptions options);

  /// Appends the opening and any header rows.
  void start(std::string& out);
  /// Appends rows, whose columns are the fields in vectors of any shape.
  void write(const Batch& batch, std::string& out);
  /// Appends the closing.
  void finish(std::string& out) const;

 private:
  template <typename WriteCell>
  void write_row(std::string& out, const WriteCell& write_cell);

  std::vector<Field> fields_;
  ResultOptions options_;
  std::vector<std::string> cell_prefixes_;  // A separator, and in object formats the key.
  bool has_rows_ = false;
};

}  // namespace ogham
