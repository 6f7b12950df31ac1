#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/worker_pool.h"
#include "formats/record_reader.h"
#include "ingest/infer/time_guesses.h"
#include "vector/type.h"

namespace ogham {

/// The texts of a field that are numbers if they have one decimal mark.
struct MarkSurvey {
  std::uint64_t numbers = 0;
  std::string
      proof;  // The first with a comma that the other mark cannot read, as messages show it.
};

/// What all the values of one field are like.
struct FieldSurvey {
  std::string name;
  std::uint64_t integers = 0;
  std::uint64_t fractions = 0;
  std::uint64_t grouped = 0;      // Fractions such as 1.200, whose point could mark thousands.
  std::uint64_t non_finite = 0;   // NaN and Infinity, which could also be words.
  std::uint64_t texts = 0;        // Also numbers that would not read back as written, such as 007.
  std::uint64_t structures = 0;   // Arrays and objects.
  Type structure_type;            // The plainest that holds those.
  bool has_long_integer = false;  // One that a DOUBLE would round.
  bool has_floats = false;        // The file says that its fractions are floats.
  bool has_times = false;         // The file says that its integers are times.
  bool may_be_codes = false;      // Its groups of digits could be telephone numbers or addresses.
  MarkSurvey with_comma;
  MarkSurvey with_point;
  std::string first_marked;  // The first text that has a comma and is a number with either mark.
  std::string first_value;   // As messages show them.
  std::string first_text;
  TimeGuesses times;

  std::uint64_t values() const { return integers + fractions + non_finite + texts + structures; }

  /// The narrowest type that holds every value exactly.
  Type type() const;
};

/// What a whole input holds.
struct Survey {
  std::vector<FieldSurvey> fields;  // In the order first seen.
  std::uint64_t rows = 0;
  std::optional<RowProblem> first_rejection;
  std::optional<RowProblem> first_not_utf8;

  /// Null if no record has it.
  const FieldSurvey* find(std::string_view name) const;
};

/// Reads every record, so that no late value can come as a surprise. Calls `on_progress` now and
/// then with the rows so far.
Survey survey_input(std::vector<InputFile> files, const InputFormat& format, WorkerPool& pool,
                    const std::function<void(std::uint64_t rows)>& on_progress);

}  // namespace ogham
