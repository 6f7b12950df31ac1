#include "native/queries/segment_metadata.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/intervals.h"
#include "base/text_cursor.h"
#include "base/time_text.h"
#include "native/queries/column_analysis.h"
#include "native/queries/datasource.h"
#include "native/times.h"

namespace ogham::native {
namespace {

namespace json = boost::json;

using Segments = std::span<const SegmentFacts>;

constexpr Millis kDefaultHistory = 7 * kMillisPerDay;

std::set<std::string> read_analysis_types(const JsonField& spec) {
  constexpr auto kKnown = std::to_array<std::string_view>(
      {"cardinality", "minmax", "size", "interval", "timestampspec", "querygranularity",
       "aggregators", "rollup", "projections", "containersizes"});
  if (spec.is_null()) return {"cardinality", "interval", "minmax"};
  std::set<std::string> types;
  for (const JsonField& type : spec.items()) {
    if (!std::ranges::contains(kKnown, ascii_lower(type.text()))) {
      type.reject("a type of analysis, such as cardinality, minmax, size, interval or aggregators");
    }
    types.insert(ascii_lower(type.text()));
  }
  return types;
}

/// Nothing stands for all.
std::optional<std::vector<std::string>> read_included(const JsonField& spec) {
  const std::string type = spec["type"].text_or("all");
  if (type == "all") return std::nullopt;
  if (type == "none") return std::vector<std::string>();
  if (type != "list") spec["type"].reject("all, none or list");
  return spec["columns"].texts();
}

/// `type` without COMPLEX< >.
std::string short_name(Type type) {
  const std::string name = type.native_name();
  constexpr std::string_view kComplex = "COMPLEX<";
  return name.starts_with(kComplex)
             ? name.substr(kComplex.size(), name.size() - kComplex.size() - 1)
             : name;
}

/// A segment keeps only the types of its metrics, which tell the aggregator only of a sketch.
json::value aggregator_of(const Field& metric) {
  const TypeKind kind = metric.type.kind;
  if (!metric.type.is_state() || kind > TypeKind::kVariance) return nullptr;
  return json::object{
      {"type", kind == TypeKind::kHllSketch ? "HLLSketchMerge" : short_name(metric.type)},
      {"name", metric.name},
      {"fieldName", metric.name}};
}

std::vector<Interval> intervals_of(Segments segments) {
  std::vector<Interval> intervals;
  for (const SegmentFacts& segment : segments) intervals.push_back(segment.id.interval);
  return join_intervals(std::move(intervals));
}

void merge_into(std::vector<ColumnAnalysis>& columns, const ColumnAnalysis& column) {
  const auto name_of = [](const ColumnAnalysis& each) { return each.field.name; };
  const auto found = std::ranges::find(columns, column.field.name, name_of);
  if (found == columns.end()) {
    columns.push_back(column);
  } else {
    found->merge(column);
  }
}

class MetadataWriter {
 public:
  MetadataWriter(const JsonField& query, const Host& host)
      : host_(host),
        types_(read_analysis_types(query["analysisTypes"])),
        included_(read_included(query["toInclude"])),
        wanted_{.cardinality = types_.contains("cardinality"),
                .extremes = types_.contains("minmax"),
                .size = types_.contains("size")} {}

  /// Whether time chunks can be read together, and give what merging them would.
  bool can_join_chunks() const { return !wanted_.cardinality; }

  TableAnalysis analyse(const std::string& table, Segments segments) const {
    std::vector<ColumnAnalysis> known;
    const std::vector<Field>* last = nullptr;
    for (const SegmentFacts& segment : segments) {
      if (last != nullptr && *last == *segment.fields) continue;
      last = segment.fields.get();
      for (const Field& field : *segment.fields) {
        if (!included_ || std::ranges::contains(*included_, field.name))
          merge_into(known, {.field = field});
      }
    }
    std::vector<Field> fields(known.size());
    std::ranges::transform(known, fields.begin(), &ColumnAnalysis::field);
    return analyse_columns(table, intervals_of(segments), fields, wanted_, host_);
  }

  json::object describe(const std::string& id, Segments segments,
                        std::span<const ColumnAnalysis> analyses) const {
    json::object columns;
    std::int64_t size = 0;
    for (const ColumnAnalysis& column : analyses) {
      columns[column.field.name] = describe(column);
      size += column.size;
    }
    json::array intervals;
    for (const Interval interval : intervals_of(segments))
      intervals.emplace_back(format_interval(interval));
    json::object aggregators;
    std::uint64_t rows = 0;
    for (const SegmentFacts& segment : segments) {
      rows += segment.rows;
      for (const Field& metric : std::span(*segment.fields).last(segment.metrics)) {
        aggregators[metric.name] = aggregator_of(metric);
      }
    }
    return {{"id", id},
            {"intervals", if_asked("interval", std::move(intervals))},
            {"columns", std::move(columns)},
            {"size", size},
            {"numRows", rows},
            {"aggregators", if_asked("aggregators", std::move(aggregators))},
            {"projections", nullptr},
            {"timestampSpec", nullptr},
            {"queryGranularity", nullptr},
            {"rollup", nullptr}};
  }

 private:
  json::value if_asked(const std::string& type, json::value value) const {
    return types_.contains(type) ? std::move(value) : json::value();
  }

  static json::object describe(const ColumnAnalysis& column) {
    const Type type = column.field.type;
    const auto text_or_null = [type](const std::optional<std::string>& text) {
      return text && type == kStringType ? json::value(*text) : json::value();
    };
    return {{"typeSignature", type.native_name()},
            {"type", short_name(type)},
            {"hasMultipleValues", column.has_multiple_values},
            {"hasNulls", column.has_nulls},
            {"size", column.size},
            {"cardinality", type == kStringType ? json::value(column.cardinality) : json::value()},
            {"minValue", text_or_null(column.least)},
            {"maxValue", text_or_null(column.greatest)},
            {"errorMessage", nullptr}};
  }

  const Host& host_;
  std::set<std::string> types_;
  std::optional<std::vector<std::string>> included_;
  Analyses wanted_;
};

std::vector<SegmentFacts> segments_asked_for(const JsonField& intervals, const std::string& table,
                                             const Host& host) {
  if (!intervals.is_null()) return host.segments(table, read_intervals(intervals));
  std::vector<SegmentFacts> segments = host.segments(table, {&kEternity, 1});
  if (segments.empty()) return segments;
  const auto end_of = [](const SegmentFacts& segment) { return segment.id.interval.end; };
  const Millis latest = std::ranges::max(segments | std::views::transform(end_of));
  const Millis since = std::min(latest, current_time()) - kDefaultHistory;
  std::erase_if(segments, [&](const SegmentFacts& segment) { return end_of(segment) <= since; });
  return segments;
}

/// Those of its chunk's columns that a segment has, with its own types.
std::vector<ColumnAnalysis> columns_of(const SegmentFacts& segment,
                                       std::vector<ColumnAnalysis> columns) {
  std::erase_if(columns, [&segment](const ColumnAnalysis& column) {
    return !std::ranges::contains(*segment.fields, column.field.name, &Field::name);
  });
  for (ColumnAnalysis& column : columns) {
    column.field = *std::ranges::find(*segment.fields, column.field.name, &Field::name);
  }
  return columns;
}

/// Nobody knows the rows of a segment that is still being filled, so it is given those left over.
void count_live_rows(std::span<SegmentFacts> segments, std::uint64_t rows) {
  for (const SegmentFacts& segment : segments) rows -= std::min(rows, segment.rows);
  const auto live = std::ranges::find(segments, 0U, &SegmentFacts::rows);
  if (live != segments.end()) live->rows = rows;
}

}  // namespace

void write_segment_metadata(const JsonField& query, const Host& host, std::string& text,
                            const std::function<void()>& pause) {
  const std::vector<std::string> tables = base_tables(query["dataSource"]);
  if (tables.empty()) query["dataSource"].reject("a table, or a union of tables");
  const MetadataWriter writer(query, host);
  const bool merges = query["merge"].flag_or(false);
  const auto are_read_together = [&](const SegmentFacts& a, const SegmentFacts& b) {
    return a.id.interval == b.id.interval || (merges && writer.can_join_chunks());
  };

  std::string_view separator = "[";
  const auto write = [&](const json::object& entry) {
    text.append(std::exchange(separator, ",")).append(json::serialize(entry));
  };
  std::vector<SegmentFacts> all;
  std::vector<ColumnAnalysis> merged;
  for (const std::string& table : tables) {
    std::vector<SegmentFacts> segments = segments_asked_for(query["intervals"], table, host);
    for (const auto chunk : segments | std::views::chunk_by(are_read_together)) {
      const auto [rows, columns] = writer.analyse(table, chunk);
      count_live_rows(chunk, rows);
      for (const ColumnAnalysis& column : columns) merge_into(merged, column);
      for (const SegmentFacts& segment : merges ? Segments() : Segments(chunk)) {
        write(writer.describe(segment.id.to_string(), {&segment, 1}, columns_of(segment, columns)));
      }
      pause();
    }
    all.append_range(segments);
  }
  if (merges && !all.empty())
    write(writer.describe(all.size() == 1 ? all[0].id.to_string() : "merged", all, merged));
  text += separator == "[" ? "[]" : "]";
}

}  // namespace ogham::native
