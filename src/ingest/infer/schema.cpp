#include "ingest/infer/schema.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/text_cursor.h"

namespace ogham {
namespace {

// Many small segments are slower to load and to query than a few larger ones.
constexpr std::uint64_t kFewChunks = 100;
constexpr std::uint64_t kChunkRowsMin = 20'000;

const FieldSurvey& field_named(const Survey& survey, const std::string& name,
                               std::string_view flag) {
  if (const FieldSurvey* field = survey.find(name)) return *field;
  fail(ErrorKind::kInvalidInput, "{} names \"{}\", but the columns are: {}.", flag, name,
       fmt::to_string(fmt::join(survey.fields | std::views::transform(&FieldSurvey::name), ", ")));
}

/// The best of the fields in which most rows have a time: by name, then by how few rows would be
/// lost, and then the first.
const FieldSurvey* find_time_field(const Survey& survey, const SchemaHints& hints) {
  const FieldSurvey* best = nullptr;
  std::tuple<int, bool, std::uint64_t> best_score;
  for (const FieldSurvey& field : survey.fields) {
    const std::optional<TimeGuesses::Guess> guess = field.times.best(field.values());
    if (!guess || (hints.types.contains(field.name) && field.name != kTimeColumn)) continue;
    const int name_score = time_name_score(field.name);
    // A field such as deleted_at must not cost the rows that lack it.
    const std::uint64_t rows_per_missing = name_score >= kPlainTimeName ? 2 : 10;
    if ((survey.rows - guess->count) * rows_per_missing > survey.rows) continue;
    const std::tuple score(name_score, !guess->rival, guess->count);
    if (best != nullptr && score <= best_score) continue;
    best = &field;
    best_score = score;
  }
  return best;
}

const FieldSurvey* choose_time_field(const Survey& survey, const SchemaHints& hints) {
  if (hints.no_time) return nullptr;
  if (!hints.time_column.empty()) return &field_named(survey, hints.time_column, "--time-column");
  if (const FieldSurvey* field = survey.find(kTimeColumn)) return field;
  if (const FieldSurvey* field = find_time_field(survey, hints)) return field;
  if (hints.time_format.empty()) return nullptr;

  const auto score_of = [](const FieldSurvey& field) { return time_name_score(field.name); };
  const auto likeliest = std::ranges::max_element(survey.fields, {}, score_of);
  if (likeliest != survey.fields.end() && score_of(*likeliest) > 0) return &*likeliest;
  fail(ErrorKind::kInvalidInput, "Say with --time-column which column --time-format is for.");
}

std::string choose_time_format(const FieldSurvey& field,
                               const std::optional<TimeGuesses::Guess>& guess) {
  if (!guess) {
    fail(ErrorKind::kInvalidInput,
         "Cannot tell how column \"{}\" writes times such as {}. Give a pattern, as in "
         "--time-format "
         "'dd.MM.yyyy HH:mm', or a unit: posix, millis, micro or nano.",
         field.name, field.first_value.empty() ? "NULL" : field.first_value);
  }
  if (guess->rival) {
    fail(
        ErrorKind::kInvalidInput,
        "Column \"{}\" has dates such as {}, which do not show for certain which number is the day "
        "and which the month. Pass --time-format '{}' or --time-format '{}'.",
        field.name, field.first_value, guess->format, *guess->rival);
  }
  return guess->format;
}

std::string choose_granularity(Interval span, std::uint64_t rows) {
  const auto days = static_cast<std::uint64_t>((span.end - span.start) / kMillisPerDay) + 1;
  const std::uint64_t chunks_max = std::max(kFewChunks, rows / kChunkRowsMin);
  if (days <= chunks_max) return "day";
  return days / 30 <= chunks_max ? "month" : "year";
}

/// A delimiter at the end of every line makes a column with neither a name nor values.
bool is_stray(const FieldSurvey& field, const Survey& survey) {
  return field.values() == 0 && field.name == fmt::format("column_{}", survey.fields.size());
}

std::string remark_on(const FieldSurvey& field) {
  if (field.values() == 0) return "no values";
  if (field.has_times) return "times, in milliseconds";
  if (field.structures > 0) return field.type() == kStringType ? "multi-value" : "";
  if (time_name_score(field.name) >= kPlainTimeName && !field.times.best(field.values())) {
    return fmt::format("not a time in a known format: {}", field.first_value);
  }
  if (field.type() != kStringType) return "";
  if (field.integers + field.fractions < field.texts && field.first_marked.empty()) {
    return "";
  }
  if (field.texts > 0) {
    return fmt::format("not numbers because of {}",
                       field.first_text.empty() ? field.first_marked : field.first_text);
  }
  if (field.may_be_codes) return "groups of digits, which may be codes";
  return field.has_long_integer ? "too many digits for a double" : "";
}

InferredColumn infer_column(const FieldSurvey& field, const SchemaHints& hints) {
  // Stored as a number, 1.50 would read back from a column of text as 1.5.
  const auto stored = hints.stored_types.find(field.name);
  if (stored != hints.stored_types.end() && stored->second != field.type() && !hints.replaces &&
      (stored->second == kStringType || stored->second == kJsonType || field.values() == 0)) {
    return {.field = {.name = field.name, .type = stored->second},
            .remark = "as in the datasource"};
  }
  return {.field = {.name = field.name, .type = field.type()}, .remark = remark_on(field)};
}

/// A column has the widest of its segments' types, so one load can change how all rows are read.
std::vector<std::string> warn_of_widening(std::span<const InferredColumn> columns,
                                          const SchemaHints& hints) {
  std::vector<std::string> warnings;
  for (const InferredColumn& column : columns) {
    const auto stored = hints.stored_types.find(column.field.name);
    if (stored == hints.stored_types.end()) continue;
    const Type widened = widen(stored->second, column.field.type);
    if (widened == stored->second) continue;
    warnings.push_back(fmt::format(
        "Column \"{0}\" is a {1} in the datasource, and this load makes it a {2} in all rows. "
        "--type '{0}={1}' would keep it a {1}.",
        column.field.name, type_name(stored->second), type_name(widened)));
  }
  return warnings;
}

/// For input that gets no time column, though one that is named as a time has some.
void warn_of_unused_times(const Survey& survey, std::vector<std::string>& warnings) {
  for (const FieldSurvey& field : survey.fields) {
    const std::optional<TimeGuesses::Guess> guess = field.times.best(field.values());
    if (!guess || time_name_score(field.name) == 0 || guess->count == survey.rows) continue;
    warnings.push_back(
        fmt::format("Column \"{0}\" has a time in only {1} of {2} rows, so it is not the time. "
                    "--time-column '{0}' would make it that, and reject the other rows.",
                    field.name, guess->count, survey.rows));
  }
}

}  // namespace

std::string type_name(Type type) {
  return type == kJsonType ? "json" : ascii_lower(type.native_name());
}

InferredSchema infer_schema(const Survey& survey, const SchemaHints& hints) {
  for (const std::string& name : hints.types | std::views::keys)
    field_named(survey, name, "--type");
  InferredSchema schema{.segment_granularity = "day"};
  const FieldSurvey* time_field = choose_time_field(survey, hints);
  if (time_field != nullptr) {
    const std::optional<TimeGuesses::Guess> guess = time_field->times.best(time_field->values());
    schema.time = {.column = time_field->name,
                   .format = hints.time_format.empty() ? choose_time_format(*time_field, guess)
                                                       : hints.time_format};
    // What a replacement wipes out must not depend on how many rows it brings.
    if (guess && !hints.replaces)
      schema.segment_granularity = choose_granularity(guess->span, survey.rows);
  }
  if (!hints.segment_granularity.empty()) schema.segment_granularity = hints.segment_granularity;

  for (const FieldSurvey& field : survey.fields) {
    const auto hint = hints.types.find(field.name);
    if (field.name == kTimeColumn && &field != time_field) {
      fail(ErrorKind::kInvalidInput,
           "A column named {} can only be the time. Rename it in the file.", kTimeColumn);
    }
    if (field.name == kTimeColumn) continue;
    if (hint != hints.types.end()) {
      schema.columns.push_back({.field = {.name = field.name, .type = hint->second}});
    } else if (&field != time_field && !is_stray(field, survey)) {
      schema.columns.push_back(infer_column(field, hints));
    }
  }
  schema.warnings = warn_of_widening(schema.columns, hints);
  if (time_field == nullptr && !hints.no_time) warn_of_unused_times(survey, schema.warnings);
  return schema;
}

}  // namespace ogham
