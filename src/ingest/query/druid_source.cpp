#include "ingest/query/druid_source.h"

#include <algorithm>
#include <string>
#include <utility>

#include <absl/strings/escaping.h>
#include <boost/json/value.hpp>

#include "base/error.h"
#include "base/time_text.h"
#include "ingest/query/task_engine.h"
#include "native/filter.h"
#include "vector/nested_text.h"
#include "vector/nested_vectors.h"

namespace ogham {
namespace {

void pack_cell(const Vector& column, std::size_t row, NestedWriter& writer) {
  if (column.type().is_state() && !is_null(column.value_at(row))) {
    writer.add(std::string_view(absl::Base64Escape(column.values<std::string_view>()[row])));
  } else {
    pack_one_or_several(column, row, writer);
  }
}

class JsonRows final : public ByteStream {
 public:
  JsonRows(const DruidSource& source, const TaskEnvironment& environment) : engine_(environment) {
    StoredData& stored = *environment.stored;
    const auto chunks = stored.table(source.datasource).overlapping(source.interval);
    if (chunks.empty()) {
      fail(ErrorKind::kInvalidInput, "Datasource {} has no published segments in {}.",
           source.datasource, format_interval(source.interval));
    }
    fields_ = fields_of(chunks);
    const boost::json::value filter = parse_json(source.filter_json, "The filter");
    Fragment fragment = select_all(source.datasource, fields_);
    fragment.intervals = {source.interval};
    fragment.filter = bind_stored_filter(JsonField(&filter, "inputSource.filter"), fields_, stored);
    rows_ = engine_.dispatch(std::move(fragment));
  }

  std::size_t read(char* buffer, std::size_t capacity) override {
    while (text_.size() < capacity) {
      std::optional<Batch> batch = rows_->next();
      if (!batch) break;
      append(*batch);
    }
    const std::size_t count = text_.copy(buffer, capacity);
    text_.erase(0, count);
    return count;
  }

 private:
  void append(Batch& batch) {
    for (Vector& column : batch.columns) column = column.flatten();
    std::string cell;
    NestedWriter writer(cell);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (std::size_t column = 0; column < fields_.size(); ++column) {
        text_ += column == 0 ? '{' : ',';
        append_json_string(fields_[column].name, text_);
        text_ += ':';
        cell.clear();
        pack_cell(batch.columns[column], row, writer);
        append_json(Nested(cell), fields_[column].type, text_);
      }
      text_ += "}\n";
    }
  }

  TaskEngine engine_;
  std::vector<Field> fields_;
  Stream rows_;
  std::string text_;
};

}  // namespace

DruidSource parse_druid_source(const JsonField& given) {
  given.refuse({"segments", "dimensions", "metrics"});
  return {.datasource = given["dataSource"].text(),
          .interval = given["interval"].parsed(
              [](const std::string& text) { return parse_interval(text); }),
          .filter_json = given["filter"].json_text()};
}

void check_metric_inputs(const DruidSource& source, std::span<const MetricSource> metrics,
                         StoredData& stored) {
  const auto chunks = stored.table(source.datasource).overlapping(source.interval);
  for (const Field& field : fields_of(chunks)) {
    if (!field.type.is_state()) continue;
    for (const MetricSource& metric : metrics) {
      if (metric.reads_sketches || !std::ranges::contains(metric.fields(), field.name)) continue;
      fail(ErrorKind::kUnsupported,
           "The metric \"{}\" takes plain values, but \"{}\" is stored as {}. Roll it up with a "
           "compact task, or use HLLSketchMerge or isInputThetaSketch for those sketches.",
           metric.column.field.name, field.name, field.type.sql_name());
    }
  }
}

std::unique_ptr<ByteStream> stream_rows(const DruidSource& source,
                                        const TaskEnvironment& environment) {
  return std::make_unique<JsonRows>(source, environment);
}

Expr column_named(std::span<const Field> fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? make_literal({}, kNullType)
                               : make_column(found - fields.begin(), found->type);
}

Expr bind_stored_filter(const JsonField& filter, std::span<const Field> fields,
                        const StoredData& stored) {
  return native::bind_filter(
      filter, {.column = std::bind_front(column_named, fields),
               .look_up = std::bind_front(apply_lookup, std::cref(stored.lookups()))});
}

}  // namespace ogham
