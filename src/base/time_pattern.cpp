#include "base/time_pattern.h"

#include <array>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text_cursor.h"

namespace ogham {
namespace {

/// A run of one pattern letter, or else literal text.
struct Part {
  char letter = 0;
  std::size_t count = 0;
  std::string text;

  bool is_year() const { return letter == 'y' || letter == 'Y' || letter == 'x'; }
  bool is_number() const {
    if (letter == 'M') return count < 3;
    return letter != 0 && !std::string_view("GEazZ").contains(letter);
  }
};

constexpr std::string_view kLetters = "GCYxweEyDMdaKhHkmsSzZ";
constexpr std::array<std::string_view, 12> kMonths = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
constexpr std::array<std::string_view, 2> kHalfDays = {"AM", "PM"};
constexpr std::array<std::string_view, 2> kEras = {"BC", "AD"};

std::vector<Part> split_pattern(std::string_view pattern) {
  std::vector<Part> parts;
  bool quoted = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (pattern.substr(at).starts_with("''")) {
      parts.push_back({.text = "'"});
      ++at;
    } else if (c == '\'') {
      quoted = !quoted;
    } else if (quoted || !is_ascii_letter(c)) {
      parts.push_back({.text = std::string(1, c)});
    } else if (!kLetters.contains(c)) {
      fail(ErrorKind::kInvalidInput,
           "The time pattern '{}' has the unknown letter {}. Put plain text in single quotes.",
           pattern, c);
    } else if (at > 0 && pattern[at - 1] == c) {
      ++parts.back().count;
    } else {
      parts.push_back({.letter = c, .count = 1});
    }
  }
  return parts;
}

std::int64_t number_of(char letter, const CivilTime& time) {
  const std::int64_t year_of_era = time.date.year > 0 ? time.date.year : 1 - time.date.year;
  switch (letter) {
    case 'C':
      return year_of_era / 100;
    case 'Y':
      return year_of_era;
    case 'y':
      return time.date.year;
    case 'x':
      return iso_week(time.days).year;
    case 'w':
      return iso_week(time.days).week;
    case 'e':
      return day_of_week(time.days);
    case 'D':
      return day_of_year(time.days);
    case 'M':
      return time.date.month;
    case 'd':
      return time.date.day;
    case 'K':
      return time.hour % 12;
    case 'h':
      return ((time.hour + 11) % 12) + 1;
    case 'H':
      return time.hour;
    case 'k':
      return ((time.hour + 23) % 24) + 1;
    case 'm':
      return time.minute;
    default:
      return time.second;
  }
}

std::string format_part(const Part& part, const CivilTime& time, Millis offset,
                        const TimeZone& zone) {
  const auto name = [&part](std::string_view full) {
    return std::string(part.count >= 4 ? full : full.substr(0, 3));
  };
  switch (part.letter) {
    case 0:
      return part.text;
    case 'G':
      return name(kEras[time.date.year > 0 ? 1 : 0]);
    case 'E':
      return name(kWeekdays[day_of_week(time.days) - 1]);
    case 'a':
      return name(kHalfDays[time.hour / 12]);
    case 'z':
      return zone.name();
    case 'Z':
      return part.count >= 3 ? zone.name() : format_utc_offset(offset, part.count == 2 ? ":" : "");
    case 'S': {
      std::string digits = fmt::format("{:03}", time.millisecond);
      digits.resize(part.count, '0');
      return digits;
    }
    default:
      break;
  }
  if (!part.is_number()) return name(kMonths[time.date.month - 1]);
  std::int64_t number = number_of(part.letter, time);
  if (part.is_year() && part.count == 2) number = floor_mod(number, 100);
  return fmt::format("{:0{}}", number, part.count + (number < 0 ? 1 : 0));
}

/// Collects the fields of one text, by their letters.
class PatternReader {
 public:
  explicit PatternReader(std::string_view text) : cursor_(text) {}

  /// `abuts` says that digits follow at once, so that this part may take only its own width.
  bool read(const Part& part, bool abuts) {
    if (part.letter == 0) return cursor_.take_word(part.text);
    if (part.letter == 'z' || part.letter == 'Z') return read_zone();
    std::optional<std::int64_t>& value = fields_[part.letter - 'A'];
    value = part.is_number() ? take_number(part, abuts) : take_name(part.letter);
    return value.has_value();
  }

  std::optional<Millis> finish(const TimeZone& default_zone) const {
    const auto days = day();
    const auto time = time_of_day();
    if (!cursor_.at_end() || !days || !time) return std::nullopt;
    const Millis local = saturate((WideMillis{*days} * kMillisPerDay) + *time);
    if (!kEternity.contains(local)) return std::nullopt;
    return offset_ ? local - *offset_ : zone_.value_or(default_zone).to_instant(local);
  }

 private:
  bool has(char letter) const { return fields_[letter - 'A'].has_value(); }
  int get(char letter, int absent) const {
    return static_cast<int>(fields_[letter - 'A'].value_or(absent));
  }

  std::optional<std::int64_t> take_number(const Part& part, bool abuts) {
    if (part.letter == 'S') return cursor_.take_thousandths(abuts ? part.count : 18);
    if (!part.is_year()) {
      const std::size_t width = part.letter == 'D' ? 3 : 2;
      return cursor_.take_number(1, std::clamp<std::size_t>(part.count, width, 9));
    }
    if (part.count == 2 && (abuts || cursor_.digits_ahead() == 2)) {
      // A fixed century, from 1950 to 2049, so that the same text always means the same time.
      return cursor_.take_number(2, 2).transform(
          [](std::int64_t year) { return year + (year < 50 ? 2000 : 1900); });
    }
    const int sign = cursor_.take('-') ? -1 : 1;
    return cursor_.take_number(1, abuts ? std::min<std::size_t>(part.count, 9) : 9)
        .transform([sign](std::int64_t year) { return sign * year; });
  }

  // The name's place in its list, from 1.
  std::optional<std::int64_t> take_name(char letter) {
    std::span<const std::string_view> names = kMonths;
    if (letter == 'E') names = kWeekdays;
    if (letter == 'a') names = kHalfDays;
    if (letter == 'G') names = kEras;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (cursor_.take_word(names[i]) || cursor_.take_word(names[i].substr(0, 3))) return i + 1;
    }
    return std::nullopt;
  }

  bool read_zone() {
    const std::string_view rest = cursor_.rest();
    const std::string_view name = rest.substr(0, rest.find_first_of(" ,;)]"));
    if (name.size() > 1 && is_ascii_letter(name[0])) zone_ = TimeZone::find(name);
    if (zone_) {
      cursor_.skip(name.size());
      return true;
    }
    offset_ = take_utc_offset(cursor_);
    return offset_.has_value();
  }

  std::optional<std::int64_t> day() const {
    std::int64_t year = get('y', get('Y', get('x', get('C', 20) * 100)));
    const bool has_date = has('M') || has('d') || has('D') || has('w');
    // Joda's defaults: 2000 beside a month or a day, and otherwise 1970.
    if (!has('y') && !has('Y') && !has('x') && !has('C') && !has_date) year = 1970;
    if (get('G', 2) == 1) year = 1 - year;
    if (has('D')) return find_day_of_year(year, get('D', 1));
    if (has('w') && !has('d')) {
      return find_day_of_week({.year = year, .week = get('w', 1)}, get('e', get('E', 1)));
    }
    return find_date({.year = year, .month = get('M', 1), .day = get('d', 1)});
  }

  std::optional<Millis> time_of_day() const {
    const bool in_range = get('H', 0) <= 23 && get('K', 0) <= 11 && get('k', 1) >= 1 &&
                          get('k', 1) <= 24 && get('h', 1) >= 1 && get('h', 1) <= 12 &&
                          get('m', 0) <= 59 && get('s', 0) <= 59;
    if (!in_range) return std::nullopt;
    const int from_half_day = (get('K', get('h', 0)) % 12) + (get('a', 1) == 2 ? 12 : 0);
    const int hour = get('H', get('k', from_half_day)) % 24;
    return (hour * kMillisPerHour) + (get('m', 0) * kMillisPerMinute) +
           (get('s', 0) * kMillisPerSecond) + get('S', 0);
  }

  TextCursor cursor_;
  std::array<std::optional<std::int64_t>, 'z' - 'A' + 1> fields_;
  std::optional<Millis> offset_;
  std::optional<TimeZone> zone_;
};

}  // namespace

struct TimePattern::Parts {
  std::vector<Part> list;
};

TimePattern::TimePattern(std::string_view pattern)
    : parts_(std::make_shared<Parts>(split_pattern(pattern))) {}

std::optional<Millis> TimePattern::parse(std::string_view text, const TimeZone& zone) const {
  const std::vector<Part>& parts = parts_->list;
  PatternReader reader(text);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const bool abuts = i + 1 < parts.size() && parts[i + 1].is_number();
    if (!reader.read(parts[i], abuts)) return std::nullopt;
  }
  return reader.finish(zone);
}

std::string TimePattern::format(Millis time, const TimeZone& zone) const {
  const CivilTime civil = civil_time(zone.to_local(time));
  const Millis offset = zone.offset_at(time);
  std::string text;
  for (const Part& part : parts_->list) text += format_part(part, civil, offset, zone);
  return text;
}

}  // namespace ogham
