#include "formats/result_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include <absl/strings/escaping.h>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "base/time_text.h"
#include "vector/nested_text.h"

namespace ogham {
namespace {

constexpr auto kFormatNames =
    std::to_array<std::string_view>({"object", "array", "objectLines", "arrayLines", "csv"});

bool has_objects(ResultFormat format) {
  return format == ResultFormat::kObject || format == ResultFormat::kObjectLines;
}

bool is_one_array(ResultFormat format) {
  return format == ResultFormat::kObject || format == ResultFormat::kArray;
}

void append_csv_field(std::string_view text, std::string& out) {
  const auto needs_quotes = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (std::ranges::none_of(text, needs_quotes)) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

/// Writes single values as JSON, or as fields of CSV.
class CellWriter {
 public:
  CellWriter(bool csv, const ResultOptions& options, std::string& out)
      : csv_(csv), options_(options), out_(out) {}

  void write_text(std::string_view text) {
    if (csv_ && text.empty() && options_.quotes_empty_text) out_ += R"("")";
    csv_ ? append_csv_field(text, out_) : append_json_string(text, out_);
  }

  /// `column` is flat, or a list of flat elements.
  void write(const Vector& column, std::size_t row) {
    if (column.shape() == Vector::Shape::kList) {
      write_list(column, row);
    } else if (is_null_at(column, row)) {
      if (!csv_) out_ += "null";
    } else if (column.type().storage() == Storage::kString) {
      write_bytes(column.values<std::string_view>()[row], column.type());
    } else if (column.type().storage() == Storage::kDouble) {
      write_double(column.values<double>()[row], column.type());
    } else {
      write_long(column.values<std::int64_t>()[row], column.type());
    }
  }

 private:
  void write_bytes(std::string_view bytes, Type type) {
    if (type.is_array() && !csv_ && !options_.stringify_arrays) {
      append_json(Nested(bytes), type, out_);
    } else if (type.is_nested()) {
      write_text(to_json(Nested(bytes), type));
    } else if (type.is_state()) {
      // Druid writes any complex value as JSON inside a string.
      write_text('"' + absl::Base64Escape(bytes) + '"');
    } else {
      write_text(bytes);
    }
  }

  // Several values are a JSON array inside a string, since the column's type says one value.
  void write_list(const Vector& column, std::size_t row) {
    const std::uint32_t first = column.offsets()[row];
    const std::uint32_t end = column.offsets()[row + 1];
    if (end - first == 1) {
      write(column.elements(), first);
      return;
    }
    std::string array = "[";
    for (std::uint32_t element = first; element < end; ++element) {
      if (element > first) array += ',';
      CellWriter(false, options_, array).write(column.elements(), element);
    }
    write_text(array + ']');
  }

  void write_double(double value, Type type) {
    const std::string text =
        type == kFloatType ? format_float(static_cast<float>(value)) : format_double(value);
    if (std::isfinite(value)) {
      out_ += text;
    } else {
      write_text(text);
    }
  }

  void write_long(std::int64_t value, Type type) {
    if (type == kBooleanType) {
      out_ += value != 0 ? "true" : "false";
    } else if (type == kTimestampType || type == kDateType) {
      if (!csv_) out_ += '"';
      append_iso_time(out_, value, options_.time_zone);
      if (!csv_) out_ += '"';
    } else {
      std::array<char, 20> digits;
      out_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    }
  }

  bool csv_;
  const ResultOptions& options_;
  std::string& out_;
};

// What an object format's header maps a column's name to.
std::string describe_types(Type type, const ResultOptions& options) {
  std::string members;
  if (options.types_header) members += R"(,"type":")" + type.native_name() + '"';
  if (options.sql_types_header) members += R"(,"sqlType":")" + type.sql_name() + '"';
  return members.empty() ? "null" : '{' + members.substr(1) + '}';
}

}  // namespace

ResultFormat parse_result_format(std::string_view name) {
  for (std::size_t i = 0; i < kFormatNames.size(); ++i) {
    if (equal_ignoring_case(name, kFormatNames[i])) return static_cast<ResultFormat>(i);
  }
  fail(ErrorKind::kInvalidInput,
       "Unknown resultFormat '{}'. Use object, array, objectLines, arrayLines or csv.", name);
}

std::string_view content_type(ResultFormat format) {
  if (is_one_array(format)) return "application/json";
  return format == ResultFormat::kCsv ? "text/csv; charset=utf-8" : "text/plain; charset=utf-8";
}

ResultWriter::ResultWriter(std::vector<Field> fields, ResultOptions options)
    : fields_(std::move(fields)), options_(options) {
  if ((options.types_header || options.sql_types_header) && !options.header) {
    fail(ErrorKind::kInvalidInput, "typesHeader and sqlTypesHeader need header to be true.");
  }
  for (const Field& field : fields_) {
    std::string& prefix = cell_prefixes_.emplace_back(cell_prefixes_.empty() ? "" : ",");
    if (!has_objects(options.format)) continue;
    append_json_string(field.name, prefix);
    prefix += ':';
  }
}

template <typename WriteCell>
void ResultWriter::write_row(std::string& out, const WriteCell& write_cell) {
  const ResultFormat format = options_.format;
  if (std::exchange(has_rows_, true) && is_one_array(format)) out += ',';
  if (format != ResultFormat::kCsv) out += has_objects(format) ? '{' : '[';
  const std::size_t start = out.size();
  for (std::size_t column = 0; column < fields_.size(); ++column) {
    out += cell_prefixes_[column];
    write_cell(column);
  }
  if (format != ResultFormat::kCsv) {
    out += has_objects(format) ? '}' : ']';
  } else if (out.size() == start) {
    out += R"("")";  // A blank line would mark the end of the result.
  }
  if (!is_one_array(format)) out += '\n';
}

void ResultWriter::start(std::string& out) {
  if (is_one_array(options_.format)) out += '[';
  if (!options_.header) return;
  if (has_objects(options_.format)) {
    write_row(out, [&](std::size_t i) { out += describe_types(fields_[i].type, options_); });
    return;
  }
  CellWriter cells(options_.format == ResultFormat::kCsv, options_, out);
  write_row(out, [&](std::size_t i) { cells.write_text(fields_[i].name); });
  if (options_.types_header) {
    write_row(out, [&](std::size_t i) { cells.write_text(fields_[i].type.native_name()); });
  }
  if (options_.sql_types_header) {
    write_row(out, [&](std::size_t i) { cells.write_text(fields_[i].type.sql_name()); });
  }
}

void ResultWriter::write(const Batch& batch, std::string& out) {
  std::vector<Vector> columns;
  columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) columns.push_back(column.flatten());
  CellWriter cells(options_.format == ResultFormat::kCsv, options_, out);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    write_row(out, [&](std::size_t column) { cells.write(columns[column], row); });
  }
}

void ResultWriter::finish(std::string& out) const {
  out += is_one_array(options_.format) ? "]\n" : "\n";
}

}  // namespace ogham
