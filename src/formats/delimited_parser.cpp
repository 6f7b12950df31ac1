#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"
#include "formats/cell_values.h"
#include "formats/field_splitter.h"
#include "formats/input_format.h"

namespace ogham {
namespace {

/// A header's names, with one made up wherever it has none or repeats itself.
std::vector<std::string> names_from(const SplitRecord& header) {
  if (!is_valid_utf8(header.text) || header.text.contains('\0')) {
    fail(ErrorKind::kInvalidInput, "{}", kNotUtf8);
  }
  if (header.fault != SplitRecord::Fault::kNone) {
    fail(ErrorKind::kInvalidInput, "the header has a stray quotation mark");
  }
  if (header.fields.size() > limits().columns) {
    fail(ErrorKind::kInvalidInput, "the header has more than {} columns (limits.columns)",
         limits().columns);
  }
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const Cell field : header.fields) {
    std::string stem(trim_spaces(field.text()));
    if (stem.empty()) stem = fmt::format("column_{}", names.size() + 1);
    std::string name = stem;
    for (int repeat = 2; !taken.insert(name).second; ++repeat)
      name = fmt::format("{}_{}", stem, repeat);
    names.push_back(std::move(name));
  }
  return names;
}

bool has_text(std::span<const Cell> fields) {
  return std::ranges::any_of(fields, [](Cell field) { return !field.text().empty(); });
}

/// An alias is not applied if the header has the field's own name too.
std::vector<std::string> with_aliases(std::vector<std::string> names,
                                      const DelimitedFormat& format) {
  for (std::string& name : names) {
    const auto alias = format.header_aliases.find(name);
    if (alias == format.header_aliases.end()) continue;
    if (!std::ranges::contains(names, alias->second)) name = alias->second;
  }
  return names;
}

class DelimitedParser final : public RecordParser {
 public:
  DelimitedParser(DelimitedFormat format, FieldFilter wanted)
      : format_(std::move(format)), wanted_(std::move(wanted)) {}

  std::optional<Preamble> start(std::string_view text, bool at_end) override {
    StringHeap heap;
    FieldSplitter splitter(text, format_, heap);
    std::size_t lines = 0;
    for (; lines < format_.skipped_lines && !splitter.rest().empty(); ++lines) splitter.skip_line();

    const SplitRecord* header = nullptr;
    while (format_.columns.empty() && header == nullptr && !splitter.rest().empty()) {
      const SplitRecord& record = splitter.next();
      lines += record.lines;
      if (record.filled_fields() > 0 || record.fault != SplitRecord::Fault::kNone) header = &record;
    }
    if (splitter.rest().empty() && !at_end) return std::nullopt;
    choose_columns(header == nullptr ? format_.columns
                                     : with_aliases(names_from(*header), format_));
    return Preamble{.bytes = text.size() - splitter.rest().size(), .lines = lines};
  }

  std::size_t whole_records(std::string_view text) const override {
    return FieldSplitter::whole_records(text, format_);
  }

  void parse(std::string_view text, RecordBlock& block) const override {
    parse_each({&text, 1}, block);
  }

  std::vector<std::size_t> parse_each(std::span<const std::string_view> texts,
                                      RecordBlock& block) const override {
    for (const WantedField& field : wanted_fields_) {
      block.columns.push_back({.name = field.name, .decimal_mark = format_.decimal_mark});
    }
    std::vector<std::size_t> first_lines;
    first_lines.reserve(texts.size());
    for (const std::string_view text : texts) {
      first_lines.push_back(block.lines);
      if (text.empty()) ++block.lines;
      add_records(text, block);
    }
    return first_lines;
  }

 private:
  struct WantedField {
    std::size_t position;
    std::string name;
  };

  void add_records(std::string_view text, RecordBlock& block) const {
    const bool all_utf8 = is_valid_utf8(text);
    const bool has_lists = !format_.list_delimiter.empty() && text.contains(format_.list_delimiter);

    for (FieldSplitter splitter(text, format_, *block.heap); !splitter.rest().empty();) {
      const SplitRecord& record = splitter.next();
      const RecordPlace place{.line = block.lines, .text = record.text};
      block.lines += record.lines;
      if (!all_utf8 && !is_valid_utf8(record.text)) {
        block.reject(place, std::string(kNotUtf8));
      } else if (is_a_row(record, place, block)) {
        add_row(record, place, has_lists, block);
      }
    }
  }

  void choose_columns(const std::vector<std::string>& names) {
    field_count_ = names.size();
    for (std::size_t position = 0; position < names.size(); ++position) {
      if (wanted_(names[position])) wanted_fields_.push_back({position, names[position]});
    }
  }

  bool has_surplus(const SplitRecord& record) const {
    return record.fields.size() > field_count_ &&
           has_text(std::span(record.fields).subspan(field_count_));
  }

  /// Spaces are a value only if they are all that a row should have.
  bool is_empty(const SplitRecord& record) const {
    const auto is_absent = [](Cell field) { return field.kind() == Cell::Kind::kNull; };
    if (!std::ranges::all_of(record.fields, is_blank)) return false;
    return std::ranges::all_of(record.fields, is_absent) ||
           (field_count_ > 1 && !record.text.contains('"'));
  }

  std::string describe_count(const SplitRecord& record) const {
    return fmt::format("expected {} fields but found {}", field_count_, record.fields.size());
  }

  /// If it is not, the block is told why.
  bool is_a_row(const SplitRecord& record, const RecordPlace& place, RecordBlock& block) const {
    if (record.fault == SplitRecord::Fault::kUnclosedQuote) {
      block.reject_unfinished(place, "a quotation mark is opened and never closed");
    } else if (record.fault == SplitRecord::Fault::kTextAfterQuote) {
      block.reject(
          place,
          record.lines == 1
              ? "text follows a closing quotation mark; double the marks inside a quoted field"
              : fmt::format("a stray quotation mark joins {} lines into one row", record.lines));
    } else if (is_empty(record)) {
      block.blank += record.fields.empty() ? 0 : 1;
    } else if (format_.columns.empty() && has_surplus(record)) {
      block.reject(place, describe_count(record));
    } else {
      return true;
    }
    return false;
  }

  void add_row(const SplitRecord& record, const RecordPlace& place, bool has_lists,
               RecordBlock& block) const {
    const std::size_t row = block.rows.size();
    block.rows.push_back(place);
    if (record.fields.size() < field_count_ || has_surplus(record)) {
      block.flag(block.rows.back(), describe_count(record));
    }
    for (std::size_t column = 0; column < wanted_fields_.size(); ++column) {
      const std::size_t position = wanted_fields_[column].position;
      if (position >= record.fields.size()) break;
      const Cell field = record.fields[position];
      block.columns[column].set(row, has_lists ? split_list(field, block) : field);
    }
  }

  Cell split_list(Cell field, RecordBlock& block) const {
    const std::string_view delimiter = format_.list_delimiter;
    std::string_view rest = field.text();
    if (!rest.contains(delimiter)) return field;

    const std::size_t first = block.list_items.size();
    for (std::size_t end = 0; end != std::string_view::npos;) {
      if (block.list_items.size() - first == limits().cell_values) {
        block.flag(block.rows.back(), too_many_values_warning());
        block.list_items.resize(first);
        return field;
      }
      end = rest.find(delimiter);
      block.list_items.push_back(end == 0 || rest.empty() ? Cell()
                                                          : Cell::of_text(rest.substr(0, end)));
      if (end != std::string_view::npos) rest.remove_prefix(end + delimiter.size());
    }
    return Cell::of_list(first, block.list_items.size() - first);
  }

  DelimitedFormat format_;
  FieldFilter wanted_;
  std::size_t field_count_ = 0;
  std::vector<WantedField> wanted_fields_;
};

}  // namespace

std::unique_ptr<RecordParser> make_parser(const DelimitedFormat& format, FieldFilter wanted) {
  return std::make_unique<DelimitedParser>(format, std::move(wanted));
}

}  // namespace ogham
