#include "cli/result_printer.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <boost/json.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "base/number_text.h"
#include "base/stopwatch.h"
#include "cli/task_client.h"
#include "cli/terminal.h"
#include "cli/text_table.h"
#include "formats/result_writer.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

namespace json = boost::json;

std::string cell_text(const json::value& cell, std::string_view sql_type) {
  if (cell.is_null()) return "NULL";
  if (cell.is_string()) return std::string(cell.get_string());
  if (!cell.is_double()) return json::serialize(cell);
  const double number = cell.get_double();
  return sql_type == "FLOAT" ? format_float(static_cast<float>(number)) : format_double(number);
}

json::array names_in(const json::value& results) {
  json::array names;
  for (const json::value& column : results.at("signature").as_array())
    names.push_back(column.at("name"));
  return names;
}

std::string as_csv(const json::array& names, const json::array& rows) {
  std::vector<Field> fields;
  Batch batch = {.rows = rows.size()};
  for (const json::value& name : names) {
    VectorBuilder cells(kStringType);
    for (const json::value& row : rows) {
      const json::value& cell = row.at(fields.size());
      cells.append_value(cell.is_null() ? Value() : cell_text(cell, ""));
    }
    batch.columns.push_back(cells.finish());
    fields.push_back({.name = text_of(name), .type = kStringType});
  }
  ResultWriter writer(fields, {.format = ResultFormat::kCsv, .header = true});
  std::string text;
  writer.start(text);
  writer.write(batch, text);
  return text;
}

std::string as_objects(const json::array& names, const json::array& rows) {
  json::array objects;
  for (const json::value& row : rows) {
    json::object& object = objects.emplace_back(json::object()).as_object();
    for (const auto& [name, cell] : std::views::zip(names, row.as_array()))
      object[name.as_string()] = cell;
  }
  return json::serialize(objects);
}

/// Prints a reply in arrayLines, whose first two lines are the names and the SQL types.
class TablePrinter final : public ResultPrinter {
 public:
  void add_line(std::string_view line) override {
    if (line.empty()) return;
    add_row(json::parse(line, {},
                        {.numbers = json::number_precision::precise, .allow_invalid_utf8 = true}));
  }

  void add_row(const json::value& row) {
    std::vector<std::string> cells;
    for (const json::value& cell : row.as_array()) {
      cells.push_back(cell_text(cell, table_ ? types_.at(cells.size()) : ""));
    }
    if (table_) {
      table_->add_row(std::move(cells));
      ++rows_;
    } else if (names_.empty()) {
      names_ = std::move(cells);
    } else {
      start_table(std::move(cells));
    }
  }

  void add_task_results(const json::value& results) override {
    add_row(names_in(results));
    add_row(results.at("sqlTypeNames"));
    for (const json::value& row : results.at("results").as_array()) add_row(row);
  }

  void finish() override {
    const double millis = static_cast<double>(stopwatch_.nanos()) / 1e6;
    if (table_) table_->flush();
    fmt::println("({} {}, {:.1f} ms)", rows_, rows_ == 1 ? "row" : "rows", millis);
  }

 private:
  void start_table(std::vector<std::string> types) {
    constexpr std::array kNumeric = {"BIGINT", "INTEGER", "FLOAT", "DOUBLE", "DECIMAL"};
    types_ = std::move(types);
    std::vector<TextTable::Column> columns;
    for (const auto& [name, type] : std::views::zip(names_, types_)) {
      columns.push_back({.name = name, .right_aligned = std::ranges::contains(kNumeric, type)});
    }
    table_.emplace(columns);
  }

  Stopwatch stopwatch_;
  std::vector<std::string> names_;
  std::vector<std::string> types_;
  std::optional<TextTable> table_;
  std::size_t rows_ = 0;
};

/// Passes CSV or JSON through, safely if it goes to a terminal. Empty lines are held back, so that
/// the last, which only marks the reply as whole, is left out.
class TextPrinter final : public ResultPrinter {
 public:
  explicit TextPrinter(OutputFormat format) : format_(format) {}

  void add_line(std::string_view line) override {
    if (line.empty()) {
      held_ += '\n';
      return;
    }
    fmt::println("{}{}", std::exchange(held_, {}), to_terminal_ ? printable(line) : line);
  }

  void add_task_results(const json::value& results) override {
    const auto write = format_ == OutputFormat::kCsv ? as_csv : as_objects;
    const std::string text = write(names_in(results), results.at("results").as_array());
    for (const auto line : std::views::split(text, '\n')) add_line(std::string_view(line));
  }

  void finish() override {}

 private:
  OutputFormat format_;
  bool to_terminal_ = ::isatty(STDOUT_FILENO) != 0;
  std::string held_;
};

}  // namespace

std::unique_ptr<ResultPrinter> make_printer(OutputFormat format) {
  if (format == OutputFormat::kTable) return std::make_unique<TablePrinter>();
  return std::make_unique<TextPrinter>(format);
}

}  // namespace ogham
