#include "ingest/infer/survey.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "formats/cell_values.h"
#include "formats/marked_number.h"
#include "formats/nested_cells.h"

namespace ogham {
namespace {

constexpr std::size_t kBlocksPerThread = 16;
constexpr std::size_t kDoubleDigitsMax = 19;  // Some programs print this many for any double.

void count_integer(std::int64_t value, FieldSurvey& field) {
  ++field.integers;
  field.has_long_integer |= !is_exact_in_double(value);
}

void note_long_integers(std::span<const Cell> items, FieldSurvey& field) {
  for (const Cell item : items)
    field.has_long_integer |=
        item.kind() == Cell::Kind::kInteger && !is_exact_in_double(item.integer());
}

std::size_t significant_digits(std::string_view number) {
  const std::string_view mantissa = number.substr(0, number.find_first_of("eE"));
  const std::size_t first = mantissa.find_first_of("123456789");
  if (first == std::string_view::npos) return 0;
  return std::ranges::count_if(
      mantissa.substr(first, mantissa.find_last_of("123456789") + 1 - first), is_digit);
}

/// Counts text that is a number and nothing more. A leading zero or plus sign marks a code, such as
/// a postcode or a telephone number.
bool count_number(std::string_view text, FieldSurvey& field) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.size() > 1 && digits[0] == '0' && digits[1] != '.') return false;
  if (text.starts_with('+') && !text.contains('.')) return false;
  if (const std::optional<std::int64_t> integer = parse_long(text)) {
    count_integer(*integer, field);
    return true;
  }
  const std::optional<double> real = parse_double(text);
  if (!real || std::ranges::all_of(digits, is_digit) || significant_digits(text) > kDoubleDigitsMax)
    return false;
  ++(std::isfinite(*real) ? field.fractions : field.non_finite);
  if (digits.size() >= 5 && digits.size() <= 7 && digits[0] != '0' &&
      digits[digits.size() - 4] == '.')
    ++field.grouped;
  return true;
}

/// Notes which decimal marks would make a number of text that is not one as it stands.
bool note_marks(Cell cell, FieldSurvey& field) {
  const std::string_view text = trim_spaces(cell.text());
  if (text.empty() || !is_digit(text.back())) return false;
  const auto is_number_with = [text](char mark) {
    FieldSurvey unused;
    const std::optional<std::string> plain = plain_number(text, mark);
    return plain && count_number(*plain, unused);
  };
  const bool with_comma = is_number_with(',');
  const bool with_point = is_number_with('.');
  field.with_comma.numbers += with_comma ? 1 : 0;
  field.with_point.numbers += with_point ? 1 : 0;
  if (!text.contains(',') || (!with_comma && !with_point)) return false;
  if (field.first_marked.empty()) field.first_marked = describe_cell(cell);
  std::string& proof = (with_comma ? field.with_comma : field.with_point).proof;
  if (with_comma != with_point && proof.empty()) proof = describe_cell(cell);
  return true;
}

void count_text(Cell cell, char decimal_mark, FieldSurvey& field) {
  const std::string_view text = trim_spaces(cell.text());
  if (decimal_mark == 0 && count_number(text, field)) return;
  if (decimal_mark != 0) {
    const std::optional<std::string> plain = plain_number(text, decimal_mark);
    field.may_be_codes |= text.contains(' ') || std::ranges::count(text, '.') == 3;
    if (plain && count_number(*plain, field)) return;
  }
  ++field.texts;
  const bool is_marked = decimal_mark == 0 && note_marks(cell, field);
  if (!is_marked && field.first_text.empty()) field.first_text = describe_cell(cell);
}

FieldSurvey survey_column(const CellColumn& column, const RecordBlock& block,
                          bool text_may_be_numbers) {
  FieldSurvey field{.name = column.name,
                    .has_floats = column.file_type == kFloatType,
                    .has_times = column.file_type == kTimestampType};
  for (const Cell cell : column.cells) {
    if (cell.kind() == Cell::Kind::kNull || (text_may_be_numbers && is_blank(cell))) continue;
    if (field.first_value.empty()) field.first_value = describe_cell(cell);
    if (cell.kind() == Cell::Kind::kInteger) {
      count_integer(cell.integer(), field);
    } else if (cell.kind() == Cell::Kind::kReal) {
      ++field.fractions;
    } else if (cell.kind() == Cell::Kind::kList || cell.kind() == Cell::Kind::kNested) {
      ++field.structures;
      // Fields split by a list delimiter are multi-value strings.
      field.structure_type =
          widen(field.structure_type, text_may_be_numbers ? kStringType : type_of(cell, block));
      if (cell.kind() == Cell::Kind::kList) note_long_integers(cell.items(block.list_items), field);
    } else if (text_may_be_numbers) {
      count_text(cell, column.decimal_mark, field);
    } else if (field.texts++ == 0) {
      field.first_text = describe_cell(cell);
    }
  }
  if (field.has_times) {
    field.times.add_typed(column.cells);
  } else {
    field.times.add(column.name, column.cells);
  }
  return field;
}

void merge(const MarkSurvey& later, MarkSurvey& mark) {
  mark.numbers += later.numbers;
  if (mark.proof.empty()) mark.proof = later.proof;
}

void merge(const FieldSurvey& later, FieldSurvey& field) {
  field.has_floats = (field.values() == 0 || field.has_floats) && later.has_floats;
  field.has_times |= later.has_times;
  field.may_be_codes |= later.may_be_codes;
  merge(later.with_comma, field.with_comma);
  merge(later.with_point, field.with_point);
  if (field.first_marked.empty()) field.first_marked = later.first_marked;
  field.integers += later.integers;
  field.fractions += later.fractions;
  field.grouped += later.grouped;
  field.non_finite += later.non_finite;
  field.texts += later.texts;
  field.structures += later.structures;
  field.structure_type = widen(field.structure_type, later.structure_type);
  field.has_long_integer |= later.has_long_integer;
  if (field.first_value.empty()) field.first_value = later.first_value;
  if (field.first_text.empty()) field.first_text = later.first_text;
  field.times.merge(later.times);
}

}  // namespace

Type FieldSurvey::type() const {
  // A field without values is a LONG, since later loads can widen a type but never narrow it.
  Type type = fractions + non_finite == 0 ? kLongType : kDoubleType;
  if (has_floats) type = kFloatType;
  if (may_be_codes && fractions == 0) type = kStringType;
  if (texts > 0 || (non_finite > 0 && non_finite == values())) type = kStringType;
  type = widen(type, structure_type);
  if (type.kind == TypeKind::kDouble && has_long_integer) type.kind = TypeKind::kString;
  return type;
}

const FieldSurvey* Survey::find(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &FieldSurvey::name);
  return found == fields.end() ? nullptr : &*found;
}

Survey survey_input(std::vector<InputFile> files, const InputFormat& format, WorkerPool& pool,
                    const std::function<void(std::uint64_t)>& on_progress) {
  const auto* delimited = std::get_if<DelimitedFormat>(&format);
  RecordReader reader(std::move(files), format, [](std::string_view) { return true; });
  Survey survey;
  std::map<std::string, std::size_t> places;
  while (true) {
    std::vector<Survey> blocks(pool.threads() * kBlocksPerThread);
    const ReadSummary summary =
        reader.read(pool, blocks.size(), [&](std::size_t index, RecordBlock& block) {
          blocks[index].rows = block.rows.size();
          for (const CellColumn& column : block.columns)
            blocks[index].fields.push_back(survey_column(column, block, delimited != nullptr));
          return true;
        });
    if (summary.blocks == 0) return survey;

    for (const Survey& block : blocks) {
      survey.rows += block.rows;
      for (const FieldSurvey& field : block.fields) {
        const auto [place, is_new] = places.try_emplace(field.name, survey.fields.size());
        if (is_new) survey.fields.push_back({.name = field.name});
        merge(field, survey.fields[place->second]);
      }
    }
    if (survey.fields.size() > limits().columns) {
      fail(ErrorKind::kResourceLimit,
           "The input has more than {} different fields, which is the most that a datasource can "
           "have (limits.columns).",
           limits().columns);
    }
    const auto rejection = std::ranges::find_if(summary.problems, &RowProblem::rejected);
    if (!survey.first_rejection && rejection != summary.problems.end())
      survey.first_rejection = *rejection;
    const auto not_utf8 = std::ranges::find(summary.problems, kNotUtf8, &RowProblem::cause);
    if (!survey.first_not_utf8 && not_utf8 != summary.problems.end())
      survey.first_not_utf8 = *not_utf8;
    on_progress(survey.rows);
  }
}

}  // namespace ogham
