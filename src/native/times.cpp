#include "native/times.h"

#include <ranges>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/intervals.h"
#include "base/time_text.h"
#include "expr/conversion.h"
#include "expr/time_unit.h"
#include "native/values.h"

namespace ogham::native {
namespace {

constexpr std::string_view kMillisecond = "PT0.001S";

std::optional<Millis> read_origin(const JsonField& origin, const TimeZone& zone) {
  if (origin.is_null()) return std::nullopt;
  if (origin.is_number()) return origin.integer();
  const std::optional<Millis> time = parse_iso_time(origin.text(), zone);
  if (!time) origin.reject("an ISO 8601 time");
  return time;
}

std::string period_lasting(Millis duration) {
  return fmt::format("PT{}.{:03}S", duration / kMillisPerSecond, duration % kMillisPerSecond);
}

TimeBuckets named_buckets(const JsonField& name) {
  const Interval bucket = name.parsed(Granularity::named).bucket(0);
  if (bucket == kEternity) return {};
  const Millis length = bucket.end - bucket.start;
  if (length < kMillisPerDay) return {.period = period_lasting(length)};
  return {.period = std::string(period_of_unit(name.text()))};
}

TimeBuckets read_buckets(const JsonField& spec) {
  if (spec.is_null()) return {};
  if (!spec.is_object()) return named_buckets(spec);
  const std::string type = spec["type"].text();
  if (type == "duration") {
    return {.period = period_lasting(spec["duration"].integer(1)),
            .origin = read_origin(spec["origin"], {}).value_or(0)};
  }
  if (type != "period") return named_buckets(spec["type"]);
  spec["period"].parsed(Period::parse);
  const TimeZone zone =
      spec["timeZone"].is_null() ? TimeZone() : spec["timeZone"].parsed(TimeZone::parse);
  return {
      .period = spec["period"].text(), .zone = zone, .origin = read_origin(spec["origin"], zone)};
}

}  // namespace

Granularity TimeBuckets::granularity() const {
  return is_all() ? Granularity::named("all") : Granularity(Period::parse(period), zone, origin);
}

Expr TimeBuckets::floor(Expr time) const {
  if (is_all()) return make_literal(kEternity.start, kTimestampType);
  if (period == kMillisecond) return as_time(std::move(time));
  return call(functions::kTimeFloor, as_time(std::move(time)), make_text(period),
              make_literal(origin ? Value(*origin) : Value(), kTimestampType),
              make_text(zone.name()));
}

TimeBuckets read_granularity(const JsonField& spec) {
  TimeBuckets buckets = read_buckets(spec);
  buckets.granularity();  // Refuses a period that is not positive.
  return buckets;
}

std::vector<Interval> read_intervals(const JsonField& spec) {
  if (spec.is_object()) {
    if (spec["type"].text_or("intervals") != "intervals") spec["type"].unsupported("intervals");
    return read_intervals(spec["intervals"]);
  }
  std::vector<Interval> given;
  const auto add = [&given](std::string_view text) {
    for (const auto part : std::views::split(text, ',')) {
      given.push_back(parse_interval(std::string_view(part)));
    }
  };
  for (const JsonField& item : spec.required().is_text() ? std::vector{spec} : spec.items()) {
    item.parsed(add);
  }
  return join_intervals(std::move(given));
}

Expr time_of(std::string_view column, const Scope& scope) {
  Expr time = scope.column(column);
  return as_time(time.type == kNullType && column == kTimeColumn ? make_long(0) : std::move(time));
}

Expr is_within(const Expr& time, std::span<const Interval> intervals) {
  check_copies(time, 2 * intervals.size());
  std::vector<Expr> choices;
  for (const Interval interval : intervals) {
    choices.push_back(call(functions::kAnd,
                           compare(Comparison::kGreaterOrEqual, time, make_long(interval.start)),
                           compare(Comparison::kLess, time, make_long(interval.end))));
  }
  return disjunction(std::move(choices));
}

}  // namespace ogham::native
