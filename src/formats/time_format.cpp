#include "formats/time_format.h"

#include <cmath>
#include <utility>

#include "base/calendar.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "base/time_text.h"
#include "formats/cell_values.h"

namespace ogham {

TimeFormat::TimeFormat(std::string name) : name_(std::move(name)) {
  const auto is = [this](std::string_view known) { return equal_ignoring_case(name_, known); };
  if (is("auto")) {
    kind_ = Kind::kAuto;
  } else if (is("iso")) {
    kind_ = Kind::kIso;
  } else if (is("posix")) {
    units_per_second_ = 1;
  } else if (is("micro")) {
    units_per_second_ = 1'000'000;
  } else if (is("nano")) {
    units_per_second_ = 1'000'000'000;
  } else if (!is("millis")) {
    kind_ = Kind::kPattern;
    pattern_.emplace(name_);
  }
}

std::optional<Millis> TimeFormat::read(Cell cell) const {
  const bool takes_numbers = kind_ == Kind::kAuto || kind_ == Kind::kEpoch;
  std::optional<Millis> time;
  if (cell.kind() == Cell::Kind::kText) {
    time = read_text(trim_spaces(cell.text()));
  } else if (cell.kind() == Cell::Kind::kInteger) {
    time = takes_numbers ? from_count(cell.integer()) : read_text(format_cell(cell));
  } else if (cell.kind() == Cell::Kind::kReal && takes_numbers) {
    time = from_fraction(cell.real());
  }
  return time && kYears0To9999.contains(*time) ? time : std::nullopt;
}

std::optional<Millis> TimeFormat::read_text(std::string_view text) const {
  if (pattern_) return pattern_->parse(text);
  const bool starts_as_date = text.size() > 4 && text[4] == '-';
  if (kind_ != Kind::kIso && !starts_as_date) {
    if (const std::optional<std::int64_t> count = parse_long(text)) return from_count(*count);
    if (const std::optional<double> count = parse_double(text)) return from_fraction(*count);
  }
  if (kind_ == Kind::kEpoch) return std::nullopt;
  if (text.ends_with(" UTC") || text.ends_with(" GMT")) text.remove_suffix(4);
  return parse_iso_time(text);
}

std::optional<Millis> TimeFormat::from_count(std::int64_t count) const {
  if (units_per_second_ > 1) return floor_div(count, units_per_second_ / kMillisPerSecond);
  return kYears0To9999.contains(count) ? std::optional(count * kMillisPerSecond) : std::nullopt;
}

std::optional<Millis> TimeFormat::from_fraction(double count) const {
  // Rounding to microseconds first keeps .123 from being cut to .122 by its binary form.
  const double micros = std::round(count * (1e6 / static_cast<double>(units_per_second_)));
  if (!std::isless(std::abs(micros), 0x1p62)) return std::nullopt;
  return floor_div(static_cast<std::int64_t>(micros), 1000);
}

}  // namespace ogham
