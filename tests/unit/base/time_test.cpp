#include <limits>
#include <random>

#include <gtest/gtest.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/granularity.h"
#include "base/time_pattern.h"
#include "base/time_text.h"

namespace ogham {
namespace {

Millis at(std::string_view text) {
  return parse_iso_time(text).value_or(-1);
}

std::string bucket_of(std::string_view time, std::string_view period, std::string_view zone) {
  return format_interval(
      Granularity(Period::parse(period), TimeZone::parse(zone)).bucket(at(time)));
}

TEST(TimeText, ReadsEverySpellingOfOneInstant) {
  for (const char* text :
       {"2016-06-27", "2016-06-27T00", "2016-06-27 00:00", "2016-06-27T00:00:00.0009Z",
        "2016-06-27T05:30:00+05:30", "2016-06-26T16:00:00-0800", "2016-06-27 02:00:00 +02",
        "2016-06-27 00:00:00 UTC", "20160627T000000Z", "2016-179", "2016-W26-1", "2016-6-27"}) {
    EXPECT_EQ(parse_iso_time(text), 1'466'985'600'000) << text;
  }
}

TEST(TimeText, RefusesWhatIsNoTime) {
  for (const char* text : {"", "12", "01-02-03", "2015-02-29", "2016-13", "2016-06-27T24:00",
                           "2016-06-27T00:60", "2016-06-27T00:00:00.", "2016-06-27x", "1466985600",
                           "2016-06-27T00:00+25", "999999999-01-01", "2016-W53"}) {
    EXPECT_EQ(parse_iso_time(text), std::nullopt) << text;
  }
}

TEST(TimeText, ReadsBackWhatItWrites) {
  EXPECT_EQ(format_interval(kEternity),
            "-146136543-09-08T08:23:32.096Z/146140482-04-24T15:36:27.903Z");
  EXPECT_EQ(parse_interval(format_interval(kEternity)), kEternity);
  std::mt19937_64 random(1);
  const TimeZone zone = TimeZone::parse("America/Los_Angeles");
  for (int i = 0; i < 5000; ++i) {
    const Millis time = static_cast<Millis>(random()) >> (2 + (i % 40));
    ASSERT_EQ(parse_iso_time(format_iso_time(time, zone)), time);
  }
}

TEST(TimeText, ReadsIntervals) {
  EXPECT_EQ(parse_interval("2013-10-04/pt1h"), parse_interval("PT60M/2013-10-04T01"));
  EXPECT_EQ(parse_interval("2000-01-31/P1M").end, at("2000-02-29"));
  for (const char* text : {"2000", "2001/2000", "P1D/P1D", "2000/P", "2000/P99999999999Y"}) {
    EXPECT_THROW(parse_interval(text), Error) << text;
  }
}

TEST(TimeZone, ResolvesSkippedAndRepeatedTimes) {
  const TimeZone zone = TimeZone::parse("America/New_York");
  EXPECT_EQ(parse_iso_time("2024-03-10T02:30", zone), at("2024-03-10T03:30-04:00"));
  EXPECT_EQ(parse_iso_time("2024-11-03T01:30", zone), at("2024-11-03T01:30-04:00"));
  EXPECT_EQ(parse_iso_time("2024-11-03T02:00", zone), at("2024-11-03T02:00-05:00"));
  EXPECT_EQ(zone.offset_at(at("9024-07-01")), -4 * kMillisPerHour);
  EXPECT_EQ(TimeZone::parse("-08:00").name(), "-08:00");
  EXPECT_THROW(TimeZone::parse("Mars/Olympus"), Error);
}

TEST(Granularity, FollowsTheCalendarOfItsZone) {
  EXPECT_EQ(bucket_of("2024-03-10T12:00Z", "P1D", "America/Havana"),
            "2024-03-10T05:00:00.000Z/2024-03-11T04:00:00.000Z");
  EXPECT_EQ(bucket_of("2024-11-03T05:30Z", "P1D", "America/Havana"),
            "2024-11-03T04:00:00.000Z/2024-11-04T05:00:00.000Z");
  EXPECT_EQ(bucket_of("2024-01-01T00:00Z", "PT1H", "Asia/Kathmandu"),
            "2023-12-31T23:15:00.000Z/2024-01-01T00:15:00.000Z");
  EXPECT_EQ(bucket_of("1969-12-28", "P1W", "UTC"),
            "1969-12-22T00:00:00.000Z/1969-12-29T00:00:00.000Z");
  EXPECT_EQ(Granularity::named("QUARTER").bucket(at("1900-05-05")), parse_interval("1900-04/P3M"));
  EXPECT_EQ(Granularity::named("all").bucket(0), kEternity);
  EXPECT_THROW(Granularity(Period::parse("PT0S")), Error);
}

TEST(Granularity, BucketsTileTime) {
  std::mt19937_64 random(2);
  for (const char* zone : {"UTC", "+05:45", "America/Sao_Paulo", "Australia/Lord_Howe",
                           "Pacific/Apia", "Africa/Monrovia"}) {
    for (const char* period : {"PT1M", "PT1H", "PT7H", "P1D", "P2W", "P1M", "P1M2DT3H", "P10Y"}) {
      const Granularity granularity(Period::parse(period), TimeZone::parse(zone));
      Millis time = at("2011-09-25");
      for (int i = 0; i < 600; ++i) {
        const Interval bucket = granularity.bucket(time);
        ASSERT_TRUE(bucket.contains(time)) << zone << ' ' << period << ' ' << time;
        ASSERT_EQ(granularity.bucket(bucket.start), bucket) << zone << ' ' << period;
        ASSERT_EQ(granularity.bucket(bucket.end - 1), bucket) << zone << ' ' << period;
        ASSERT_EQ(granularity.bucket(bucket.end).start, bucket.end) << zone << ' ' << period;
        time = i < 400 ? bucket.end : static_cast<Millis>(random()) >> (2 + (i % 30));
      }
      constexpr Millis kMin = std::numeric_limits<Millis>::min();
      constexpr Millis kMax = std::numeric_limits<Millis>::max();
      EXPECT_EQ(granularity.bucket(kMin).start, kMin);
      EXPECT_EQ(granularity.bucket(kMax).end, kMax);
    }
  }
}

TEST(TimePattern, WritesAndReadsJodaPatterns) {
  const Millis time = at("2016-01-03T15:04:05.060Z");
  const TimeZone zone = TimeZone::parse("-08:00");
  const auto examples = {
      std::pair{"yyyyMMddHHmmssSSS", "20160103070405060"},
      std::pair{"EEE, d MMM yy h:mm:ss.SS a Z", "Sun, 3 Jan 16 7:04:05.06 AM -0800"},
      std::pair{"xxxx-'W'ww-e'T'kk''m''s.SSSZZ", "2015-W53-7T07'4'5.060-08:00"},
      std::pair{"EEEE MMMM DDD YYYY G K:m:s,SSSSSS", "Sunday January 003 2016 AD 7:4:5,060000"}};
  for (const auto& [pattern, text] : examples) {
    EXPECT_EQ(TimePattern(pattern).format(time, zone), text);
    EXPECT_EQ(TimePattern(pattern).parse(text, zone), time) << pattern;
  }
  EXPECT_EQ(TimePattern("dd/MM/yyyy").parse("31/02/2020"), std::nullopt);
  EXPECT_EQ(TimePattern("yyyy ZZZ").parse("2020 Asia/Tokyo"), at("2019-12-31T15:00Z"));
  EXPECT_THROW(TimePattern("yyyy-MM-ddTHH"), Error);
}

}  // namespace
}  // namespace ogham
