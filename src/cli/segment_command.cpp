#include <algorithm>
#include <memory>
#include <ranges>

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/file.h"
#include "base/number_text.h"
#include "base/time_text.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "segment/layout.h"
#include "segment/path_columns.h"
#include "segment/segment.h"
#include "segment/stored_part.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

// Up to this many rows, a bitmap is shown as a digit for each.
constexpr std::size_t kDigitRowsMax = 128;
constexpr std::size_t kListedRowsMax = 10;

struct InspectOptions {
  std::string path;
  std::string column;
  std::size_t limit = 100;
};

using Table = std::vector<std::vector<std::string>>;

void print_table(const Table& table) {
  std::vector<std::size_t> widths(table[0].size());
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], display_width(row[i]));
  }
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      fmt::print("{}{:{}}", row[i], "", widths[i] + 2 - display_width(row[i]));
    fmt::println("{}", row.back());
  }
}

std::string describe_encoding(const ColumnLayout& column) {
  switch (column.encoding) {
    case Encoding::kIntegers:
      return "packed integers";
    case Encoding::kDecimals:
      return fmt::format("decimals, scale {}", column.parameters[0]);
    case Encoding::kFloatBits:
      return "IEEE 754 bits";
    case Encoding::kDictionary:
      return fmt::format("dictionary of {}", column.parameters[0]);
    case Encoding::kMultiValue:
      return fmt::format("multi-value, dictionary of {}", column.parameters[0]);
  }
  fail_internal("an open segment has only known encodings");
}

std::string size_of(const ColumnLayout& column, std::initializer_list<PartKind> kinds) {
  std::uint64_t bytes = 0;
  for (const PartLayout& part : column.parts)
    bytes += std::ranges::contains(kinds, part.kind) ? part.size : 0;
  return bytes == 0 ? "-" : format_bytes(bytes);
}

void print_summary(const std::string& path, const Segment& segment) {
  const MappedFile file(path);
  const auto bytes =
      std::make_shared<const SegmentBytes>(SegmentBytes{.name = path, .bytes = file.bytes()});
  const SegmentLayout layout = read_layout(file.bytes());
  Table table = {{"column", "type", "encoding", "values", "dictionary", "index"}};
  for (const ColumnLayout& column : layout.columns) {
    for (const PartLayout& part : column.parts)
      PartSource(bytes, column, part.kind).open([](std::string_view) {});
    table.push_back({printable(readable_column_name(column.field.name)),
                     column.field.type.native_name(), describe_encoding(column),
                     size_of(column, {PartKind::kValues, PartKind::kNulls, PartKind::kOffsets}),
                     size_of(column, {PartKind::kDictionary}),
                     size_of(column, {PartKind::kIndex})});
  }

  fmt::println("Rows     {}", layout.rows);
  if (layout.rows > 0) {
    const Bounds times = segment.find_column(kTimeColumn)->packed()->bounds();
    fmt::println("Times    {} to {}", format_iso_time(times.min), format_iso_time(times.max));
  }
  fmt::println("Size     {}", format_bytes(file.bytes().size()));
  fmt::println("Format   version {}, all checksums match\n", layout.version);
  print_table(table);
}

std::string describe_bitmap(const BitmapIndex& index, std::uint32_t id, std::size_t rows) {
  std::vector<std::uint64_t> bits(mask_words(rows));
  index.add_rows(id, bits);
  const auto is_set = [&](std::size_t row) { return ((bits[row / 64] >> (row % 64)) & 1) != 0; };
  std::string text;
  if (rows <= kDigitRowsMax) {
    for (std::size_t row = 0; row < rows; ++row) text += is_set(row) ? '1' : '0';
    return text;
  }
  std::size_t listed = 0;
  for (std::size_t row = 0; row < rows && listed <= kListedRowsMax; ++row) {
    if (!is_set(row)) continue;
    text += listed == 0 ? "rows " : ", ";
    text += listed++ < kListedRowsMax ? std::to_string(row + 1) : "...";
  }
  return text;
}

const Column& string_column(const Segment& segment, const std::string& name) {
  const Column* column = segment.find_column(name);
  if (column == nullptr) {
    fail(ErrorKind::kNotFound, "The segment has no column \"{}\". Its columns are: {}.", name,
         fmt::to_string(fmt::join(segment.fields() | std::views::transform(&Field::name), ", ")));
  }
  if (column->type() != kStringType) {
    fail(ErrorKind::kInvalidInput, "Column \"{}\" is {}, and only strings have a dictionary.", name,
         column->type().native_name());
  }
  return *column;
}

void print_dictionary(const Segment& segment, const InspectOptions& options) {
  const Column& column = string_column(segment, options.column);
  const BitmapIndex* index = column.index();
  const std::size_t size = column.dictionary()->size();
  const Vector values = column.dictionary()->decode(Rows::range(0, std::min(size, options.limit)));

  Table table = {{"id", "value"}};
  if (index != nullptr) table[0].insert(table[0].end(), {"count", "bitmap"});
  for (std::uint32_t id = 0; id < values.size(); ++id) {
    const Value value = values.value_at(id);
    table.push_back(
        {std::to_string(id),
         is_null(value) ? "NULL" : '"' + printable(std::get<std::string>(value)) + '"'});
    if (index == nullptr) continue;
    table.back().push_back(std::to_string(index->count_rows(id, id + 1)));
    table.back().push_back(describe_bitmap(*index, id, segment.row_count()));
  }
  print_table(table);
  if (size > values.size())
    fmt::println("... and {} more; raise --limit to see them.", size - values.size());
}

}  // namespace

void add_segment_command(CLI::App& program) {
  CLI::App& group =
      *program.add_subcommand("segment", "Look at segment files")->require_subcommand(1);
  CLI::App& command = *group.add_subcommand(
      "inspect", "Verify a segment, and show its columns, sizes and encodings");
  const auto options = std::make_shared<InspectOptions>();
  command.add_option("FILE", options->path, "A segment file")->required();
  command.add_option("--column", options->column,
                     "Show this column's dictionary and each value's bitmap instead");
  command.add_option("--limit", options->limit, "The most values to show")
      ->capture_default_str()
      ->check(CLI::NonNegativeNumber);
  command.callback([options] {
    const std::shared_ptr<const Segment> segment = open_segment(options->path);
    if (options->column.empty()) {
      print_summary(options->path, *segment);
    } else {
      print_dictionary(*segment, *options);
    }
  });
}

}  // namespace ogham
