#include "ingest/sampler.h"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/text_cursor.h"
#include "formats/json_field.h"
#include "formats/nested_cells.h"
#include "formats/result_writer.h"
#include "ingest/record_columns.h"
#include "ingest/task_spec.h"
#include "vector/nested_text.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::int64_t kRowsByDefault = 200;
constexpr std::int64_t kRowsMax = 5000;
constexpr Millis kTimeoutByDefault = 60 * kMillisPerSecond;
constexpr std::size_t kReplyBytesMax = std::size_t{64} << 20;
// The start of a text is enough, but a columnar file is read from its end.
constexpr std::uint64_t kTextDownloadBytesMax = std::uint64_t{8} << 20;
constexpr std::uint64_t kColumnarDownloadBytesMax = std::uint64_t{1} << 30;

json::value reparse(std::string_view text) {
  return json::parse(text, {},
                     {.max_depth = 2 * kNestingMax, .numbers = json::number_precision::precise});
}

/// A spec that is being written may lack all of these.
DataSchema parse_partial_schema(const JsonField& given, const Formula::LookUp& look_up) {
  if (!given.is_null() && !given.is_object()) given.reject("an object");
  json::value whole = given.is_null() ? json::object() : reparse(given.json_text());
  json::object& fields = whole.as_object();
  if (given["dataSource"].text_or("").empty()) fields["dataSource"] = "sample";
  if (given["timestampSpec"].is_null()) {
    fields["timestampSpec"] = {{"column", kTimeColumn}, {"missingValue", "1970-01-01T00:00:00Z"}};
  }
  return parse_data_schema(JsonField(&whole, "spec.dataSchema"), look_up);
}

json::object record_json(const RecordBlock& block, std::size_t row) {
  json::object record;
  for (const CellColumn& column : block.columns) {
    std::string packed;
    NestedWriter writer(packed);
    pack_cell(column.cells[row], block, writer);
    record[column.name] = reparse(to_json(Nested(packed)));
  }
  return record;
}

json::object dimension_json(const StoredColumn& column, bool is_logical) {
  const Field& field = column.field;
  std::string type = field.type.is_scalar() ? ascii_lower(field.type.native_name()) : "auto";
  if (field.type == kJsonType) type = "json";
  if (column.is_auto && !is_logical) type = "auto";
  return {{"type", type}, {"name", field.name}};
}

class InputSample {
 public:
  InputSample(const DataSchema& schema, std::size_t rows_max)
      : schema_(schema), rows_max_(rows_max), columns_(schema.sink.columns) {}

  bool is_full() const { return read_ == rows_max_ || bytes_ > kReplyBytesMax || has_gap_; }

  void add(RecordBlock& block) {
    // A parser lists only so many bad records, and what follows the last of them would mislead.
    has_gap_ =
        std::cmp_less(std::ranges::count_if(block.problems, &RowProblem::rejected), block.rejected);
    const std::size_t last_line = has_gap_ ? block.problems.back().line : block.lines;
    block.problems_max = std::numeric_limits<std::size_t>::max();
    if (block.rows.size() > rows_max_ - read_) block.rows.resize(rows_max_ - read_);
    for (CellColumn& column : block.columns) column.cells.resize(block.rows.size());

    Entries entries = read_entries(block);
    for (auto& [line, entry] : entries) {
      if (read_ == rows_max_ || bytes_ > kReplyBytesMax || line > last_line) break;
      ++read_;
      indexed_ += entry.contains("parsed") ? 1 : 0;
      if (!entry.contains("parsed") && !entry.contains("error")) continue;  // Filtered out.
      bytes_ += json::serialize(entry).size();
      data_.push_back(std::move(entry));
    }
  }

  std::string reply() const {
    json::array logical;
    json::array physical;
    json::array signature;
    for (const StoredColumn& column : columns_) {
      const bool is_time = column.field.name == kTimeColumn;
      signature.push_back({{"name", column.field.name}, {"type", column.field.type.native_name()}});
      if (is_time || column.is_metric()) continue;
      logical.push_back(dimension_json(column, true));
      physical.push_back(dimension_json(column, false));
    }
    return json::serialize(json::object{{"numRowsRead", read_},
                                        {"numRowsIndexed", indexed_},
                                        {"logicalDimensions", std::move(logical)},
                                        {"physicalDimensions", std::move(physical)},
                                        {"logicalSegmentSchema", std::move(signature)},
                                        {"data", data_}});
  }

 private:
  /// In the order of the file. Several records may share a line.
  using Entries = std::multimap<std::size_t, json::object>;

  Entries read_entries(RecordBlock& block) {
    Entries entries;
    for (const RowProblem& problem : block.problems) {
      if (!problem.rejected) continue;
      entries.emplace(problem.line, json::object{{"input", {{"record", problem.input}}},
                                                 {"unparseable", true},
                                                 {"error", problem.cause}});
    }
    std::erase_if(block.problems, [](const RowProblem& problem) { return problem.rejected; });
    // From here on, a problem's line says which row it is about.
    std::vector<json::object*> of_rows;
    std::multimap<std::size_t, std::string> flaws;
    for (const RowProblem& problem : block.problems) flaws.emplace(problem.line, problem.cause);
    block.problems.clear();
    for (std::size_t row = 0; row < block.rows.size(); ++row) {
      RecordPlace& place = block.rows[row];
      of_rows.push_back(
          &entries.emplace(place.line, json::object{{"input", record_json(block, row)}})->second);
      const auto flaw = flaws.find(std::exchange(place.line, row));
      if (place.flawed && flaw != flaws.end()) block.flag(place, flaw->second);
    }

    const TimedRows timed = read_times(block, schema_.rows);
    for (auto [row, parsed] : std::views::zip(timed.rows, parse_rows(block, timed))) {
      (*of_rows[row])["parsed"] = std::move(parsed);
    }
    for (const RowProblem& problem : block.problems) {
      if (problem.rejected) (*of_rows[problem.line])["unparseable"] = true;
      of_rows[problem.line]->emplace("error", problem.cause);
    }
    return entries;
  }

  json::array parse_rows(RecordBlock& block, const TimedRows& timed) {
    if (timed.rows.empty()) return {};
    Batch batch = read_named_columns(block, schema_.rows, timed);
    for (Millis& time : batch.columns[0].mutable_values<Millis>()) {
      time = schema_.sink.stored_bucket(time).start;
    }
    batch.columns[0] = batch.columns[0].with_type(kLongType);
    std::vector<Field> fields;
    for (const auto& [column, values] : std::views::zip(schema_.sink.columns, batch.columns)) {
      fields.push_back({.name = column.field.name, .type = values.type()});
    }
    for (const CellColumn& column : block.columns) {
      if (!is_discovered(column, schema_.rows)) continue;
      batch.columns.push_back(read_discovered(block, column, Rows::list(timed.rows), schema_.rows));
      fields.push_back({.name = column.name, .type = batch.columns.back().type()});
    }
    for (const Field& field : fields) note_column(field);

    ResultWriter writer(std::move(fields), {.stringify_arrays = false});
    std::string text;
    writer.start(text);
    writer.write(batch, text);
    writer.finish(text);
    json::value rows = reparse(text);
    return std::move(rows.as_array());
  }

  void note_column(const Field& field) {
    const auto name_of = [](const StoredColumn& column) { return column.field.name; };
    auto column = std::ranges::find(columns_, field.name, name_of);
    if (column == columns_.end()) {
      column = columns_.insert(column, schema_.rows.discovered_column(field.name));
    }
    if (column->is_auto) column->field.type = widen(column->field.type, field.type);
  }

  const DataSchema& schema_;
  std::size_t rows_max_;
  std::vector<StoredColumn> columns_;
  json::array data_;
  std::size_t read_ = 0;
  std::size_t indexed_ = 0;
  std::size_t bytes_ = 0;
  bool has_gap_ = false;
};

}  // namespace

std::string sample_input(std::string_view request_json, const SamplerSurroundings& around) {
  const json::value request = parse_json(request_json, "The body");
  const JsonField given(&request, "");
  const std::string type = given["type"].text();
  if (type != "index" && type != "index_parallel") {
    given["type"].unsupported("index or index_parallel");
  }
  const JsonField config = given["samplerConfig"];
  const std::int64_t rows_max = config["numRows"].integer_or(kRowsByDefault, 1);
  if (rows_max > kRowsMax) config["numRows"].reject(fmt::format("at most {}", kRowsMax));

  const JsonField io = given["spec"]["ioConfig"].required();
  const InputSource source = parse_input_source(io["inputSource"].required());
  if (std::holds_alternative<DruidSource>(source)) {
    io["inputSource"]["type"].unsupported("a source of files, in the sampler");
  }
  const InputFormat format = parse_input_format(io["inputFormat"].required());
  const DataSchema schema = parse_partial_schema(given["spec"]["dataSchema"], around.look_up);

  const Cancellation deadline(config["timeoutMs"].integer_or(kTimeoutByDefault, 1));
  const SourceContext context = {
      .access = around.access,
      .cancellation = deadline,
      .scratch_folder = around.scratch_folder,
      .open_upload = around.open_upload,
      .download_bytes_max = std::holds_alternative<ColumnarFormat>(format)
                                ? kColumnarDownloadBytesMax
                                : kTextDownloadBytesMax};
  const std::vector<InputItem> items = list_items(source, context);
  RecordReader reader(open_items(source, items, context), format,
                      [](std::string_view /*name*/) { return true; });
  InputSample sample(schema, rows_max);
  const auto add = [&](std::size_t /*index*/, RecordBlock& block) {
    sample.add(block);
    return true;
  };
  WorkerPool this_thread(1);
  while (!sample.is_full() && reader.read(this_thread, 1, add).blocks > 0) deadline.check();
  return sample.reply();
}

}  // namespace ogham
