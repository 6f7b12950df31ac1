#include "ingest/infer/decimal_mark.h"

#include <fmt/format.h>

#include "base/error.h"

namespace ogham {
namespace {

/// The first column that shows each thing, if any does.
struct Evidence {
  const FieldSurvey* comma = nullptr;           // 2,5
  const FieldSurvey* point = nullptr;           // 2.5
  const FieldSurvey* grouped = nullptr;         // 1,234.5
  const FieldSurvey* doubtful_comma = nullptr;  // 1,200
  const FieldSurvey* doubtful_point = nullptr;  // 1.200

  void add(const FieldSurvey& field, bool has_given_type) {
    const auto note = [&field](const FieldSurvey*& first, bool shows_it) {
      if (shows_it && first == nullptr) first = &field;
    };
    const bool points_may_group = field.fractions == field.grouped;
    const bool fits_comma = field.texts == field.with_comma.numbers && points_may_group;
    const bool fits_point = field.texts == field.with_point.numbers;
    note(comma, fits_comma && !field.with_comma.proof.empty());
    note(point, fits_point && (!points_may_group || !field.with_point.proof.empty()));
    note(grouped, fits_point && !field.first_marked.empty());
    note(doubtful_comma, fits_comma && fits_point && !field.first_marked.empty());
    note(doubtful_point, fits_comma && field.fractions > 0 && !has_given_type);
  }
};

bool is_to_be_text(const FieldSurvey& field, const SchemaHints& hints) {
  if (const auto given = hints.types.find(field.name); given != hints.types.end()) {
    return !given->second.is_numeric();
  }
  const auto stored = hints.stored_types.find(field.name);
  return !hints.replaces && stored != hints.stored_types.end() && stored->second == kStringType;
}

[[noreturn]] void ask(const FieldSurvey& field, std::string_view doubt) {
  fail(ErrorKind::kInvalidInput,
       "In column \"{0}\", {1}. Pass --decimal-mark , or --decimal-mark . to say which mark the "
       "numbers have, or --type '{0}=string' to keep the text.",
       field.name, doubt);
}

}  // namespace

char infer_decimal_mark(const Survey& survey, const DelimitedFormat& format,
                        const SchemaHints& hints) {
  Evidence seen;
  for (const FieldSurvey& field : survey.fields) {
    if (!is_to_be_text(field, hints)) seen.add(field, hints.types.contains(field.name));
  }
  if (seen.comma != nullptr) {
    const std::string& proof = seen.comma->with_comma.proof;
    if (seen.point != nullptr) {
      ask(*seen.comma, fmt::format("{} has a decimal comma, but column \"{}\" has decimal points",
                                   proof, seen.point->name));
    }
    if (format.delimiter.starts_with(',')) {
      ask(*seen.comma, fmt::format("{} could be a number or a list", proof));
    }
    return ',';
  }
  if (seen.point != nullptr) return seen.grouped != nullptr ? '.' : 0;
  if (seen.doubtful_comma != nullptr) {
    ask(*seen.doubtful_comma, "three digits follow every comma, so it could mark thousands");
  }
  // Files have semicolons mostly where the comma is the decimal mark.
  if (seen.doubtful_point != nullptr && format.delimiter.starts_with(';')) {
    ask(*seen.doubtful_point, "three digits follow every point, so it could mark thousands");
  }
  return 0;
}

}  // namespace ogham
