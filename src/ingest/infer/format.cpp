#include "ingest/infer/format.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "base/time_text.h"
#include "formats/cell_values.h"
#include "formats/field_splitter.h"

namespace ogham {
namespace {

constexpr std::array<std::string_view, 4> kDelimiters = {",", "\t", ";", "|"};
constexpr std::size_t kSampleRecords = 1000;

bool looks_like_json(std::string_view text) {
  const auto skip_space = [&] {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  };
  skip_space();
  const std::string_view after_first_line = text.substr(std::min(text.find('\n'), text.size()));
  if (after_first_line.starts_with("\n{\"")) return true;
  if (!text.starts_with('[')) return text.starts_with('{');
  text.remove_prefix(1);
  skip_space();
  return text.starts_with('{') || text.starts_with(']');
}

/// The first records of a file that are not empty, as one format splits them.
struct Sample {
  struct Record {
    std::size_t line = 0;
    std::vector<Cell> fields;
    std::size_t filled = 0;
  };

  StringHeap heap;
  std::vector<Record> records;
  std::size_t faults = 0;
  std::size_t usual_width = 0;  // The most common number of fields, above 1 if there is any such.
  std::size_t usual_records = 0;

  Sample(std::string_view text, const DelimitedFormat& format) {
    FieldSplitter splitter(text, format, heap);
    std::size_t line = 0;
    for (; line < format.skipped_lines && !splitter.rest().empty(); ++line) splitter.skip_line();
    std::map<std::size_t, std::size_t> widths;
    while (!splitter.rest().empty() && records.size() < kSampleRecords) {
      const SplitRecord& record = splitter.next();
      if (record.fault != SplitRecord::Fault::kNone) ++faults;
      if (record.filled_fields() > 0) {
        records.push_back(
            {.line = line, .fields = record.fields, .filled = record.filled_fields()});
        ++widths[record.fields.size()];
      }
      line += record.lines;
    }
    for (const auto [width, count] : widths) {
      if (count < usual_records && usual_width > 1) continue;
      usual_width = width;
      usual_records = count;
    }
  }

  /// The first record that is not a title or a comment above the table. Null if there is none.
  const Record* first_of_table() const {
    const auto found = std::ranges::find_if(records, [this](const Record& record) {
      const bool is_comment =
          record.fields[0].text().starts_with('#') && record.fields.size() != usual_width;
      const bool is_title =
          record.filled == 1 && (usual_width > 2 || record.fields.size() < usual_width);
      const bool is_far_too_narrow = record.filled <= 2 && usual_width > 4;
      return !is_comment && !is_title && !is_far_too_narrow;
    });
    if (found != records.end()) return &*found;
    return records.empty() ? nullptr : &records.front();
  }
};

/// The delimiter that cuts most records alike, and among those the one that cuts finest.
std::string_view infer_delimiter(std::string_view text, DelimitedFormat format) {
  std::string_view best = kDelimiters[0];
  std::pair<std::size_t, std::size_t> best_score;
  for (const std::string_view delimiter : kDelimiters) {
    format.delimiter = delimiter;
    const Sample sample(text, format);
    // In a file of one column, a delimiter turns up in only some of the values.
    if (sample.usual_width < 2 || sample.usual_records * 3 < sample.records.size()) continue;
    const std::pair score(sample.usual_records, sample.usual_width);
    if (score <= best_score) continue;
    best = delimiter;
    best_score = score;
  }
  return best;
}

/// With the space that follows it, if one always does.
std::string widen_delimiter(std::string_view text, DelimitedFormat format) {
  const std::string narrow = format.delimiter;
  const Sample as_narrow(text, format);
  format.delimiter += ' ';
  const Sample as_wide(text, format);
  const auto text_of = [](Cell field) { return trim_spaces(field.text()); };
  const auto have_same_fields = [&](const Sample::Record& a, const Sample::Record& b) {
    return std::ranges::equal(a.fields, b.fields, {}, text_of, text_of);
  };
  const bool cuts_alike = std::ranges::equal(as_narrow.records, as_wide.records, have_same_fields);
  // After a space, a quotation mark does not hide the delimiters that it encloses.
  const bool cuts_better = as_wide.usual_records == as_wide.records.size() &&
                           as_wide.usual_records > as_narrow.usual_records;
  return (cuts_alike || cuts_better) && as_wide.usual_width > 1 ? format.delimiter : narrow;
}

/// Spreadsheets quote fields between tabs, and most other programs do not.
bool is_quoted(std::string_view text, const DelimitedFormat& format) {
  if (format.delimiter != "\t") return true;
  const bool opens_a_quote =
      text.starts_with('"') || text.contains("\t\"") || text.contains("\n\"");
  return opens_a_quote && Sample(text, format).faults == 0;
}

bool looks_like_data(Cell field) {
  const std::string_view text = trim_spaces(field.text());
  const bool could_be_a_year =
      text.size() == 4 && (text.starts_with("19") || text.starts_with("20"));
  const bool is_number =
      text.find_first_of("0123456789") != std::string_view::npos && parse_double(text);
  return !could_be_a_year && (is_number || parse_iso_time(text));
}

/// Whether the record has a name above a column that holds only numbers or times.
bool heads_data(const Sample& sample, const Sample::Record& top) {
  const std::span<const Sample::Record> below(&top + 1,
                                              sample.records.data() + sample.records.size());
  for (std::size_t column = 0; column < top.fields.size(); ++column) {
    const auto holds_data = [column](const Sample::Record& record) {
      return column < record.fields.size() && looks_like_data(record.fields[column]);
    };
    const bool is_a_name = !is_blank(top.fields[column]) && !holds_data(top);
    if (is_a_name && !below.empty() && std::ranges::all_of(below, holds_data)) return true;
  }
  return false;
}

bool is_header(const Sample& sample, const Sample::Record& first) {
  return std::ranges::none_of(first.fields, looks_like_data) || heads_data(sample, first);
}

/// Spreadsheets put names for groups of columns, with gaps between them, above the header.
void check_header_is_single(const Sample& sample, const Sample::Record& header) {
  if (&header == &sample.records.back()) return;
  const Sample::Record& next = *(&header + 1);
  if (header.filled >= next.filled || std::ranges::any_of(next.fields, looks_like_data) ||
      !heads_data(sample, next)) {
    return;
  }
  fail(ErrorKind::kInvalidInput,
       "Lines {} and {} both look like the header. Pass --skip-lines {} to take the first, or "
       "--skip-lines {} to take the second.",
       header.line + 1, next.line + 1, header.line, next.line);
}

DelimitedFormat infer_delimited(std::string_view text, const FormatHints& hints) {
  DelimitedFormat format{.delimiter = hints.delimiter,
                         .skipped_lines = hints.skipped_lines.value_or(0),
                         .columns = hints.columns,
                         .decimal_mark = hints.decimal_mark.empty() ? '\0' : hints.decimal_mark[0],
                         .encoding = hints.encoding};
  if (format.delimiter.empty()) {
    format.delimiter = hints.type == "tsv" ? "\t" : infer_delimiter(text, format);
    if (format.delimiter != "\t") format.delimiter = widen_delimiter(text, format);
  }
  format.quoted = hints.type.empty() ? is_quoted(text, format) : hints.type == "csv";

  const Sample sample(text, format);
  if (sample.records.empty() || !format.columns.empty()) return format;
  const Sample::Record& first =
      hints.skipped_lines ? sample.records.front() : *sample.first_of_table();
  if (!hints.has_header && !is_header(sample, first)) {
    // Without a header, there is no telling a title from a row that is mostly empty.
    for (std::size_t column = 1; column <= sample.usual_width; ++column) {
      format.columns.push_back(fmt::format("column_{}", column));
    }
    return format;
  }
  if (!hints.skipped_lines) check_header_is_single(sample, first);
  if (&first != &sample.records.front()) format.skipped_lines = first.line;
  return format;
}

}  // namespace

InputFormat infer_format(std::string_view sample, const FormatHints& hints) {
  const std::size_t last_line_break = sample.find_last_of("\r\n");
  if (sample.size() >= kFormatSampleBytes) sample = sample.substr(0, last_line_break);
  if (sample.starts_with(kByteOrderMark)) sample.remove_prefix(kByteOrderMark.size());

  const bool may_be_json = hints.type.empty() && hints.delimiter.empty();
  if (hints.type == "json" || (may_be_json && looks_like_json(sample))) {
    if (hints.decimal_mark.empty()) return JsonFormat{.encoding = hints.encoding};
    fail(ErrorKind::kInvalidInput, "--decimal-mark is for CSV and TSV, but the text is JSON.");
  }
  return infer_delimited(sample, hints);
}

void match_header(std::string_view sample, std::set<std::string>& known, DelimitedFormat& format) {
  if (!format.columns.empty()) return;
  if (sample.starts_with(kByteOrderMark)) sample.remove_prefix(kByteOrderMark.size());
  std::vector<std::string> names;
  const auto note_name = [&names](std::string_view name) {
    names.emplace_back(name);
    return false;
  };
  try {
    make_parser(format, note_name)->start(sample, true);
  } catch (const Error&) {
    return;  // Reading the file will say what is wrong, and where.
  }
  std::multimap<std::string, std::string> spellings;
  for (const std::string& name : known) spellings.emplace(ascii_lower(name), name);
  for (const std::string& name : names) {
    if (!known.contains(name) && spellings.count(ascii_lower(name)) == 1) {
      format.header_aliases[name] = spellings.find(ascii_lower(name))->second;
    } else {
      known.insert(name);
    }
  }
}

}  // namespace ogham
