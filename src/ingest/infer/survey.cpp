#include "ingest/infer/survey.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "formats/cell_values.h"
#include "formats/nested_cells.h"

namespace ogham {
namespace {

constexpr std::size_t kBlocksPerThread = 16;
constexpr std::int64_t kExactInDouble = std::int64_t{1} << 53;
constexpr std::size_t kDoubleDigitsMax = 19;  // Some programs print this many for any double.

bool is_long_integer(std::int64_t value) {
  return value > kExactInDouble || value < -kExactInDouble;
}

void count_integer(std::int64_t value, FieldSurvey& field) {
  ++field.integers;
  field.has_long_integer |= is_long_integer(value);
}

void note_long_integers(std::span<const Cell> items, FieldSurvey& field) {
  for (const Cell item : items)
    field.has_long_integer |=
        item.kind() == Cell::Kind::kInteger && is_long_integer(item.integer());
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

FieldSurvey survey_column(const CellColumn& column, const RecordBlock& block,
                          bool text_may_be_numbers) {
  FieldSurvey field{.name = column.name};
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
    } else if (!text_may_be_numbers || !count_number(trim_spaces(cell.text()), field)) {
      if (field.texts++ == 0) field.first_text = describe_cell(cell);
    }
  }
  field.times.add(column.name, column.cells);
  return field;
}

void merge(const FieldSurvey& later, FieldSurvey& field) {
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
  Survey survey{.has_semicolons = delimited != nullptr && delimited->delimiter.starts_with(';')};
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
    if (survey.fields.size() > kColumnsMax) {
      fail(ErrorKind::kResourceLimit,
           "The input has more than {} different fields, which is the most that a datasource can "
           "have.",
           kColumnsMax);
    }
    const auto rejection = std::ranges::find_if(summary.problems, &RowProblem::rejected);
    if (!survey.first_rejection && rejection != summary.problems.end())
      survey.first_rejection = *rejection;
    on_progress(survey.rows);
  }
}

}  // namespace ogham
