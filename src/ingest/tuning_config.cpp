#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "base/number_text.h"
#include "base/text_cursor.h"
#include "formats/json_field.h"
#include "ingest/task_spec.h"

namespace ogham {
namespace {

using Kind = PartitionsSpec::Kind;

constexpr std::int64_t kCountMax = std::numeric_limits<std::int32_t>::max();

/// Empty for null, and for the -1 that Druid also takes for it.
std::optional<std::uint32_t> parse_count(const JsonField& given) {
  const std::int64_t count = given.integer_or(-1, -1);
  if (count == -1) return std::nullopt;
  if (count == 0 || count > kCountMax) given.reject(fmt::format("from 1 to {}", kCountMax));
  return count;
}

/// targetPartitionSize is an older name.
std::optional<std::uint32_t> parse_target_rows(const JsonField& given) {
  return parse_count(given["targetRowsPerSegment"]).or_else([&] {
    return parse_count(given["targetPartitionSize"]);
  });
}

/// A number, or text such as "500MiB" or "1G", as Druid writes sizes.
std::uint64_t parse_bytes(const JsonField& given) {
  if (!given.is_text()) return given.integer(1);
  const std::string text = ascii_lower(given.text());
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string_view unit = std::string_view(text).substr(digits);
  std::int64_t bytes = parse_long(text.substr(0, digits)).value_or(0);
  if (!unit.empty()) {
    const std::size_t power = std::string_view("kmgtp").find(unit[0]) + 1;
    const std::string_view suffix = unit.substr(1);
    if (power == 0 || (!suffix.empty() && suffix != "i" && suffix != "ib")) bytes = 0;
    for (std::size_t step = 0; step < power; ++step) {
      if (__builtin_mul_overflow(bytes, suffix.empty() ? 1000 : 1024, &bytes)) bytes = 0;
    }
  }
  if (bytes <= 0) given.reject(R"(a size such as 1000000, "500M" or "1GiB")");
  return bytes;
}

void add_dimension(const JsonField& given, TaskSpec& task) {
  const std::string name = given.text();
  const DataSchema& schema = task.schema;
  std::vector<Field>& dimensions = task.partitions.dimensions;
  if (std::ranges::contains(dimensions, name, &Field::name)) given.invalid("repeats a name");
  const auto column = std::ranges::find_if(
      schema.sink.columns, [&](const StoredColumn& stored) { return stored.field.name == name; });
  const bool is_listed = column != schema.sink.columns.end() && !column->is_metric();
  if (!is_listed && !schema.rows.discovers_field(name)) {
    given.invalid(fmt::format("is \"{}\", which is not a dimension", excerpt(name)));
  }
  const StoredColumn dimension = is_listed ? *column : schema.rows.discovered_column(name);
  if (dimension.is_auto || !dimension.field.type.is_scalar()) {
    given.invalid(fmt::format(
        "is \"{}\", which must then be listed in dimensionsSpec as a string, long, float or double",
        excerpt(name)));
  }
  dimensions.push_back(dimension.field);
}

void parse_dynamic(const JsonField& tuning, TaskSpec& task) {
  std::size_t& rows = task.schema.sink.rows_per_segment;
  for (const JsonField& limit : {tuning["targetPartitionSize"], tuning["maxRowsPerSegment"],
                                 tuning["partitionsSpec"]["maxRowsPerSegment"]}) {
    rows = static_cast<std::size_t>(limit.integer_or(static_cast<std::int64_t>(rows), 1));
  }
}

void parse_hashed(const JsonField& given, TaskSpec& task) {
  if (given["partitionFunction"].text_or("murmur3_32_abs") != "murmur3_32_abs") {
    given["partitionFunction"].unsupported("murmur3_32_abs");
  }
  const auto target =
      parse_target_rows(given).or_else([&] { return parse_count(given["maxRowsPerSegment"]); });
  task.partitions = {.kind = Kind::kHashed, .buckets = parse_count(given["numShards"])};
  if (target && task.partitions.buckets) {
    given.invalid("must not have both numShards and a number of rows for each segment");
  }
  if (target) task.partitions.target_rows = *target;
  for (const JsonField& name : given["partitionDimensions"].items()) add_dimension(name, task);
  task.schema.sink.rows_per_segment = kCountMax;
}

void parse_range(const JsonField& given, const std::vector<JsonField>& names, TaskSpec& task) {
  const std::uint64_t target = parse_target_rows(given).value_or(0);
  const std::uint64_t max = parse_count(given["maxRowsPerSegment"]).value_or(0);
  if ((target == 0) == (max == 0)) {
    given.invalid("needs either targetRowsPerSegment or maxRowsPerSegment");
  }
  // Ranges come from a sample, so they need room to miss their target.
  task.partitions = {.kind = Kind::kRange, .target_rows = target > 0 ? target : max - (max / 3)};
  task.schema.sink.rows_per_segment = max > 0 ? max : target + (target / 2);
  if (names.empty()) given["partitionDimensions"].invalid("must name at least one dimension");
  for (const JsonField& name : names) add_dimension(name, task);
}

void parse_partitions(const JsonField& tuning, TaskSpec& task) {
  const JsonField given = tuning["partitionsSpec"];
  const JsonField guaranteed = tuning["forceGuaranteedRollup"];
  const std::string type = given["type"].text_or("dynamic");
  if (given.is_null() && (guaranteed.flag_or(false) || parse_count(tuning["numShards"]))) {
    parse_hashed(tuning, task);  // Its fields were once those of tuningConfig itself.
  } else if (type == "dynamic") {
    if (guaranteed.flag_or(false))
      guaranteed.invalid("needs hashed, single_dim or range partitions");
    parse_dynamic(tuning, task);
  } else if (type == "hashed") {
    parse_hashed(given, task);
  } else if (type == "single_dim") {
    parse_range(given, {given["partitionDimension"].required()}, task);
  } else if (type == "range") {
    parse_range(given, given["partitionDimensions"].items(), task);
  } else {
    given["type"].unsupported("dynamic, hashed, single_dim or range");
  }
  if (task.summary.append && task.partitions.kind != Kind::kDynamic) {
    tuning.invalid("must ask for dynamic partitions, because appendToExisting is true");
  }
}

void parse_subtasks(const JsonField& tuning, SubtaskSpec& subtasks) {
  subtasks.concurrent_max = parse_count(tuning["maxNumConcurrentSubTasks"]).value_or(1);
  subtasks.retries_max = tuning["maxRetry"].integer_or(subtasks.retries_max, 0);
  const JsonField hint = tuning["splitHintSpec"];
  if (hint["type"].text_or("maxSize") != "maxSize") hint["type"].unsupported("maxSize");
  if (!hint["maxSplitSize"].is_null()) subtasks.split_bytes_max = parse_bytes(hint["maxSplitSize"]);
  subtasks.split_files_max = parse_count(hint["maxNumFiles"]).value_or(subtasks.split_files_max);
}

}  // namespace

std::optional<std::uint64_t> parse_bad_rows_max(const JsonField& tuning) {
  const std::int64_t given = tuning["maxParseExceptions"].integer_or(-1, -1);
  if (tuning["reportParseExceptions"].flag_or(false)) return 0;
  return given < 0 ? std::nullopt : std::optional<std::uint64_t>(given);
}

// Its other fields tune a JVM or choose encodings, and change no answer.
void parse_tuning_config(const JsonField& given, TaskSpec& task) {
  parse_partitions(given, task);
  parse_subtasks(given, task.subtasks);
  task.bad_rows_max = parse_bad_rows_max(given).value_or(task.bad_rows_max);
}

}  // namespace ogham
