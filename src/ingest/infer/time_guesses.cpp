#include "ingest/infer/time_guesses.h"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

#include "base/text_cursor.h"
#include "formats/cell_values.h"
#include "formats/time_format.h"
#include "vector/type.h"

namespace ogham {
namespace {

constexpr std::size_t kProbes = 8;

// A count since 1970 shows its unit only if it lies between 1973 and 2100. Written years must have
// four digits.
constexpr Interval kLikelyEpochs = {.start = 100'000'000'000, .end = 4'102'444'800'000};
constexpr Interval kLikelyDates = {.start = -30'610'224'000'000, .end = kEternity.end};

enum class Spelling : std::uint8_t { kIso, kIsoOrNumber, kNumber, kCompactDate, kPattern };

struct Candidate {
  TimeFormat format;
  Spelling spelling;
  std::string rival;            // The same with day and month the other way round.
  bool has_short_year = false;  // Any of the three numbers could be the year.
};

void add_patterns(std::string_view clock, std::vector<Candidate>& candidates) {
  for (const std::string_view date :
       {"yyyy/M/d", "yyyy.M.d", "yyyy-M-d", "d MMM yyyy", "d-MMM-yyyy", "MMM d, yyyy", "MMM d yyyy",
        "EEE, d MMM yyyy"}) {
    candidates.push_back(
        {.format = TimeFormat(fmt::format("{}{}", date, clock)), .spelling = Spelling::kPattern});
  }
  for (const std::string_view year : {"yyyy", "yy"}) {
    for (const char mark : {'/', '-', '.'}) {
      const std::string day_first = fmt::format("d{0}M{0}{1}{2}", mark, year, clock);
      const std::string month_first = fmt::format("M{0}d{0}{1}{2}", mark, year, clock);
      candidates.push_back({.format = TimeFormat(day_first),
                            .spelling = Spelling::kPattern,
                            .rival = month_first,
                            .has_short_year = year == "yy"});
      candidates.push_back({.format = TimeFormat(month_first),
                            .spelling = Spelling::kPattern,
                            .rival = day_first,
                            .has_short_year = year == "yy"});
    }
  }
}

/// Where two fit equally, the earlier is chosen.
const std::vector<Candidate>& all_candidates() {
  static const std::vector<Candidate> kCandidates = [] {
    std::vector<Candidate> candidates = {
        {.format = TimeFormat("iso"), .spelling = Spelling::kIso},
        {.format = TimeFormat("posix"), .spelling = Spelling::kNumber},
        {.format = TimeFormat("millis"), .spelling = Spelling::kNumber},
        {.format = TimeFormat("micro"), .spelling = Spelling::kNumber},
        {.format = TimeFormat("nano"), .spelling = Spelling::kNumber},
        {.format = TimeFormat("auto"), .spelling = Spelling::kIsoOrNumber},
        {.format = TimeFormat("yyyyMMdd"), .spelling = Spelling::kCompactDate},
        {.format = TimeFormat("yyyyMMddHHmmss"), .spelling = Spelling::kCompactDate},
        {.format = TimeFormat("dd/MMM/yyyy:HH:mm:ss Z"), .spelling = Spelling::kPattern},
        {.format = TimeFormat("EEE MMM d HH:mm:ss Z yyyy"), .spelling = Spelling::kPattern}};
    for (const std::string_view clock :
         {"", " H:mm", " H:mm:ss", " H:mm:ss.SSS", " H:mm:ss Z", " h:mm a", " h:mm:ss a"}) {
      add_patterns(clock, candidates);
    }
    return candidates;
  }();
  return kCandidates;
}

bool is_bare_number(Cell cell) {
  if (cell.kind() != Cell::Kind::kText)
    return cell.kind() == Cell::Kind::kInteger || cell.kind() == Cell::Kind::kReal;
  return std::ranges::all_of(trim_spaces(cell.text()),
                             [](char c) { return is_digit(c) || c == '.'; });
}

/// A quick test that spares most text the slower ones.
bool may_be_a_date(Cell cell) {
  if (cell.kind() != Cell::Kind::kText || cell.text().size() > 48) return false;
  const auto is_mark = [](char c) { return c == '-' || c == '/' || c == '.' || c == ' '; };
  return std::ranges::count_if(cell.text(), is_mark) >= 2 &&
         std::ranges::count_if(cell.text(), is_digit) >= 4;
}

/// ISO 8601 also has bare years and months, which are more often something else.
bool starts_as_iso_date(Cell cell) {
  const std::string_view text = cell.kind() == Cell::Kind::kText ? trim_spaces(cell.text()) : "";
  return text.size() >= 10 && ((text[4] == '-' && text[7] == '-') || text[8] == 'T');
}

std::optional<Millis> read_if_likely(const Candidate& candidate, Cell cell) {
  const auto within = [&](Interval likely) {
    const std::optional<Millis> time = candidate.format.read(cell);
    return time && likely.contains(*time) ? time : std::nullopt;
  };
  switch (candidate.spelling) {
    case Spelling::kIso:
      return starts_as_iso_date(cell) ? within(kEternity) : std::nullopt;
    case Spelling::kIsoOrNumber:
      return within(starts_as_iso_date(cell) ? kEternity : kLikelyEpochs);
    case Spelling::kNumber:
    case Spelling::kCompactDate:
      return within(kLikelyEpochs);
    case Spelling::kPattern:
      return may_be_a_date(cell) ? within(kLikelyDates) : std::nullopt;
  }
  return std::nullopt;
}

/// A few values from all over the column.
std::vector<Cell> choose_probes(std::span<const Cell> cells) {
  std::vector<Cell> probes;
  const std::size_t stride = (cells.size() / kProbes) + 1;
  for (std::size_t row = 0; row < cells.size(); row += is_blank(cells[row]) ? 1 : stride) {
    if (!is_blank(cells[row])) probes.push_back(cells[row]);
  }
  return probes;
}

/// The words of snake_case, camelCase or plain text, in lower case.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  for (const char c : name) {
    const bool is_hump = c != ascii_lower(c) && previous == ascii_lower(previous);
    if (is_ascii_letter(c) && (!is_ascii_letter(previous) || is_hump)) words.emplace_back();
    if (is_ascii_letter(c)) words.back() += ascii_lower(c);
    previous = c;
  }
  return words;
}

}  // namespace

int time_name_score(std::string_view name) {
  constexpr std::array<std::string_view, 7> kTimeWords = {"timestamp", "time",  "ts", "datetime",
                                                          "date",      "epoch", "t"};
  constexpr std::array<std::string_view, 4> kWeakerWords = {"at", "created", "day", "dt"};
  if (name == kTimeColumn) return kPlainTimeName + 1;
  const std::vector<std::string> words = words_of(name);
  if (std::ranges::find_first_of(words, kTimeWords) != words.end())
    return words.size() == 1 ? kPlainTimeName : 1;
  return std::ranges::find_first_of(words, kWeakerWords) != words.end() ? 1 : 0;
}

void TimeGuesses::Fit::merge(const Fit& other) {
  count += other.count;
  span = {.start = std::min(span.start, other.span.start),
          .end = std::max(span.end, other.span.end)};
}

void TimeGuesses::add(std::string_view name, std::span<const Cell> cells) {
  const std::vector<Cell> probes = choose_probes(cells);
  const bool has_numbers = time_name_score(name) > 0 && std::ranges::any_of(probes, is_bare_number);
  const bool has_iso = std::ranges::any_of(probes, starts_as_iso_date);
  bool has_other_dates = std::ranges::any_of(probes, may_be_a_date);

  const std::vector<Candidate>& candidates = all_candidates();
  for (std::size_t number = 0; number < candidates.size(); ++number) {
    const Spelling spelling = candidates[number].spelling;
    if (spelling == Spelling::kIso) {
      if (has_iso && try_candidate(number, probes, cells)) has_other_dates = false;
    } else if (spelling == Spelling::kPattern ? has_other_dates : has_numbers) {
      try_candidate(number, probes, cells);
    }
  }
}

void TimeGuesses::add_typed(std::span<const Cell> cells) {
  const auto name_of = [](const Candidate& candidate) { return candidate.format.name(); };
  const auto millis = std::ranges::find(all_candidates(), "millis", name_of);
  Fit& fit = fits_[millis - all_candidates().begin()];
  for (const Cell cell : cells) {
    if (const std::optional<Millis> time = millis->format.read(cell)) {
      fit.merge({.count = 1, .span = {.start = *time, .end = *time + 1}});
    }
  }
}

bool TimeGuesses::try_candidate(std::size_t number, std::span<const Cell> probes,
                                std::span<const Cell> cells) {
  const Candidate& candidate = all_candidates()[number];
  const auto fits = [&](Cell cell) { return read_if_likely(candidate, cell).has_value(); };
  if (std::ranges::none_of(probes, fits)) return false;
  Fit& fit = fits_[number];
  for (const Cell cell : cells) {
    if (const std::optional<Millis> time = read_if_likely(candidate, cell)) {
      fit.merge({.count = 1, .span = {.start = *time, .end = *time + 1}});
    }
  }
  return true;
}

void TimeGuesses::merge(const TimeGuesses& other) {
  for (const auto& [number, fit] : other.fits_) fits_[number].merge(fit);
}

std::optional<TimeGuesses::Guess> TimeGuesses::best(std::uint64_t values) const {
  if (fits_.empty()) return std::nullopt;
  const auto& [number, fit] =
      *std::ranges::max_element(fits_, {}, [](const auto& entry) { return entry.second.count; });
  const Candidate& chosen = all_candidates()[number];
  Guess guess{.format = chosen.format.name(), .count = fit.count, .span = fit.span};
  if (chosen.rival.empty()) return guess;

  // One order is certain only if it reads every value and the other does not.
  const bool rival_reads_all = std::ranges::any_of(fits_, [&](const auto& entry) {
    return all_candidates()[entry.first].format.name() == chosen.rival &&
           entry.second.count == values;
  });
  if (fit.count < values || rival_reads_all || chosen.has_short_year) guess.rival = chosen.rival;
  return guess;
}

}  // namespace ogham
