#include <utility>

#include "base/calendar.h"
#include "base/time_pattern.h"
#include "base/time_text.h"
#include "expr/comparison.h"
#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"
#include "expr/time_unit.h"

namespace ogham {
namespace {

using Long = std::int64_t;

constexpr Parameter::Kind kSetting = Parameter::Kind::kSetting;

Parameter zone_parameter() {
  return {.name = "zone", .kind = Parameter::Kind::kZone, .fallback = Value()};
}

const std::string& text_at(const Expr& call, std::size_t place) {
  return std::get<std::string>(call.args[place].value);
}

// Every function that takes a zone takes it last.
TimeZone zone_of(const Expr& call) {
  return TimeZone::parse(text_at(call, call.args.size() - 1));
}

Granularity buckets_of(const Expr& call) {
  const auto* origin = setting<Long>(call, 2);
  return Granularity(Period::parse(text_at(call, 1)), zone_of(call),
                     origin == nullptr ? std::nullopt : std::optional(*origin));
}

/// Rows mostly come in time order, so most fall in the bucket of the row before.
class BucketFinder {
 public:
  explicit BucketFinder(Granularity granularity) : granularity_(granularity) {}

  Interval bucket(Millis time) {
    if (!last_.contains(time)) last_ = granularity_.bucket(time);
    return last_;
  }

 private:
  Granularity granularity_;
  Interval last_;
};

// An instant's epoch is the same in every zone.
TimeZone zone_of_extract(const Expr& call) {
  const TimeZone zone = zone_of(call);
  return TimeField::named(text_at(call, 1)).name == "EPOCH" ? TimeZone() : zone;
}

auto prepare_extract(const Expr& call) {
  const TimeField& field = TimeField::named(text_at(call, 1));
  return [read = field.read, zone = zone_of_extract(call),
          spans = Granularity(Period::parse(field.period)), span = Interval(),
          value = Long{0}](Timestamp time) mutable {
    const Millis local = zone.to_local(time.millis);
    if (!span.contains(local)) {
      span = spans.bucket(local);
      value = read(local);
    }
    return value;
  };
}

std::optional<Granularity> extract_buckets(const Expr& call) {
  // Where clocks go back, even the date can change twice within one bucket.
  const TimeZone zone = zone_of_extract(call);
  if (!zone.is_fixed()) return std::nullopt;
  return Granularity(Period::parse(TimeField::named(text_at(call, 1)).period), zone);
}

auto prepare_shift(const Expr& call) {
  return [period = Period::parse(text_at(call, 1)), zone = zone_of(call)](
             Timestamp time, std::string_view /*period*/, Long count) {
    return Timestamp{period.shift(time.millis, count, zone)};
  };
}

Long whole_months_between(Millis from, Millis to, const TimeZone& zone) {
  if (to < from) return -whole_months_between(to, from, zone);
  const CivilDate first = civil_time(zone.to_local(from)).date;
  const CivilDate last = civil_time(zone.to_local(to)).date;
  const Long months = ((last.year - first.year) * 12) + last.month - first.month;
  return Period{.months = 1}.shift(from, months, zone) > to ? months - 1 : months;
}

auto prepare_difference(const Expr& call) {
  const Period unit = Period::parse(period_of_unit(text_at(call, 0)));
  const Millis length = (((unit.weeks * 7) + unit.days) * kMillisPerDay) + unit.millis;
  return [months = unit.months, length, zone = zone_of(call)](std::string_view /*unit*/,
                                                              Timestamp from, Timestamp to) {
    if (months != 0) return whole_months_between(from.millis, to.millis, zone) / months;
    return saturate((WideMillis{to.millis} - from.millis) / length);
  };
}

std::optional<TimePattern> pattern_of(const Expr& call) {
  const auto* pattern = setting<std::string>(call, 1);
  return pattern == nullptr ? std::nullopt : std::optional(TimePattern(*pattern));
}

auto prepare_parse(const Expr& call) {
  return [pattern = pattern_of(call), zone = zone_of(call)](std::string_view text) {
    const auto time = pattern ? pattern->parse(text, zone) : parse_iso_time(text, zone);
    return time.transform([](Millis millis) { return Timestamp{millis}; });
  };
}

auto prepare_format(const Expr& call) {
  return [pattern = pattern_of(call), zone = zone_of(call)](Timestamp time) {
    return pattern ? pattern->format(time.millis, zone) : format_iso_time(time.millis, zone);
  };
}

Expr resolve_date_trunc(std::vector<Expr> args, const TimeZone& zone) {
  Expr period = make_text(period_of_unit(std::get<std::string>(args[0].value)));
  return resolve_call(functions::kTimeFloor, arguments(std::move(args[1]), std::move(period)),
                      zone);
}

bool is_in_interval(Timestamp time, Timestamp start, Timestamp end) {
  return start.millis <= time.millis && time.millis < end.millis;
}

Expr resolve_in_interval(std::vector<Expr> args, const TimeZone& zone) {
  const Interval interval = parse_interval(std::get<std::string>(args[1].value), zone);
  const Expr time = coerce(std::move(args[0]), kTimestampType, zone);
  if (!is_small(time)) {
    return make_call("time_in_interval", kBooleanType,
                     arguments(time, make_literal(interval.start, kTimestampType),
                               make_literal(interval.end, kTimestampType)));
  }
  // Comparisons are what prunes segments.
  const auto compare = [&time](Comparison comparison, Millis bound) {
    return make_comparison(comparison, time, make_literal(bound, kTimestampType));
  };
  return make_call(functions::kAnd, kBooleanType,
                   arguments(compare(Comparison::kGreaterOrEqual, interval.start),
                             compare(Comparison::kLess, interval.end)));
}

template <Type kFrom, Type kTo>
Expr resolve_relabelling(std::vector<Expr> args, const TimeZone& zone) {
  return convert(coerce(std::move(args[0]), kFrom, zone), kTo, zone);
}

void add_bucket_functions(FunctionRegistry& registry) {
  const std::vector<Parameter> parameters = {
      {"time"},
      {"period", kSetting},
      {.name = "origin", .kind = kSetting, .type = kTimestampType, .fallback = Value()},
      zone_parameter()};
  registry.add({
      .name = functions::kTimeFloor,
      .doc = "The start of the bucket that holds time. Buckets of an ISO 8601 period count from "
             "origin, by default 1970-01-01 in the zone, or a Monday for P1W.",
      .parameters = parameters,
      .overloads = {prepared([](const Expr& call) {
        return [finder = BucketFinder(buckets_of(call))](Timestamp time) mutable {
          return Timestamp{finder.bucket(time.millis).start};
        };
      })},
      .constant_within = [](const Expr& call) { return std::optional(buckets_of(call)); },
      .sql = {"TIME_FLOOR"},
  });
  registry.add({
      .name = "time_ceil",
      .doc = "The first start of a bucket at or after time, with buckets as for TIME_FLOOR.",
      .parameters = parameters,
      .overloads = {prepared([](const Expr& call) {
        return [finder = BucketFinder(buckets_of(call))](Timestamp time) mutable {
          const Interval bucket = finder.bucket(time.millis);
          return bucket.start == time.millis ? time : Timestamp{bucket.end};
        };
      })},
      .sql = {"TIME_CEIL"},
  });
  registry.add({
      .name = "date_trunc",
      .doc = "time rounded down to a unit, from 'millisecond' to 'millennium'.",
      .parameters = {{"unit", kSetting}, {"time"}},
      .resolve = resolve_date_trunc,
      .sql = {"DATE_TRUNC"},
  });
  registry.add({
      .name = "time_in_interval",
      .doc = "Whether time is in an ISO 8601 interval, which includes its start but not its end.",
      .parameters = {{"time"}, {"interval", kSetting}},
      .overloads = {per_row(is_in_interval)},
      .resolve = resolve_in_interval,
      .sql = {"TIME_IN_INTERVAL"},
  });
}

void add_calendar_functions(FunctionRegistry& registry) {
  registry.add({
      .name = "time_shift",
      .doc = "time moved by count ISO 8601 periods, on the calendar of the zone.",
      .parameters = {{"time"}, {"period", kSetting}, {"count"}, zone_parameter()},
      .overloads = {prepared(prepare_shift)},
      .sql = {"TIME_SHIFT"},
  });
  registry.add({
      .name = "time_extract",
      .doc = "A part of time: 'EPOCH', 'MILLISECOND', 'SECOND', 'MINUTE', 'HOUR', 'DAY', 'DOW' or "
             "'ISODOW' (Monday is 1), 'DOY', 'WEEK', 'MONTH', 'QUARTER', 'YEAR', 'ISOYEAR', "
             "'DECADE', 'CENTURY' or 'MILLENNIUM'.",
      .parameters = {{"time"}, {"unit", kSetting}, zone_parameter()},
      .overloads = {prepared(prepare_extract)},
      .constant_within = extract_buckets,
      .sql = {"TIME_EXTRACT"},
  });
  registry.add({
      .name = "time_difference",
      .doc = "The number of whole units from one time to another.",
      .parameters = {{"unit", kSetting}, {"from"}, {"to"}, zone_parameter()},
      .overloads = {prepared(prepare_difference)},
      .syntax = "TIMESTAMPDIFF",
  });
}

void add_time_conversions(FunctionRegistry& registry) {
  const Parameter pattern = {.name = "pattern", .kind = kSetting, .fallback = Value()};
  registry.add({
      .name = "time_parse",
      .doc = "The time that text spells in a Joda pattern, by default ISO 8601; NULL if none.",
      .parameters = {{"text"}, pattern, zone_parameter()},
      .overloads = {prepared(prepare_parse)},
      .sql = {"TIME_PARSE"},
  });
  registry.add({
      .name = "time_format",
      .doc = "time as text in a Joda pattern, by default ISO 8601.",
      .parameters = {{"time"}, pattern, zone_parameter()},
      .overloads = {prepared(prepare_format)},
      .sql = {"TIME_FORMAT"},
  });
  registry.add({
      .name = "millis_to_timestamp",
      .doc = "The time that many milliseconds after 1970-01-01T00:00:00Z.",
      .parameters = {{"millis"}},
      .resolve = resolve_relabelling<kLongType, kTimestampType>,
      .sql = {"MILLIS_TO_TIMESTAMP"},
  });
  registry.add({
      .name = "timestamp_to_millis",
      .doc = "The milliseconds from 1970-01-01T00:00:00Z to time.",
      .parameters = {{"time"}},
      .resolve = resolve_relabelling<kTimestampType, kLongType>,
      .sql = {"TIMESTAMP_TO_MILLIS"},
  });
}

}  // namespace

void add_time_functions(FunctionRegistry& registry) {
  add_bucket_functions(registry);
  add_calendar_functions(registry);
  add_time_conversions(registry);
}

}  // namespace ogham
