#include "ingest/live/stream_parser.h"

#include <random>

#include <boost/json/value.hpp>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/limits.h"
#include "formats/json_field.h"
#include "named_rows.h"
#include "vector/nested_text.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using Texts = std::vector<std::string>;
using Counts = std::array<std::uint64_t, 4>;

DataSchema schema_of(std::string_view dimensions_spec) {
  const boost::json::value json = parse_json(
      fmt::format(
          R"({{"dataSource": "d", "timestampSpec": {{"column": "t"}}, "dimensionsSpec": {}}})",
          dimensions_spec),
      "The schema");
  return parse_data_schema(JsonField(&json, ""));
}

const DataSchema kDiscovering = schema_of(R"({"useSchemaDiscovery": true})");
const DataSchema kFixed = schema_of(R"({"dimensions": ["s", {"name": "n", "type": "long"}]})");
const DelimitedFormat kCsv = {.columns = {"t", "s", "n"}};

StreamRows parse(const Texts& texts, const DataSchema& schema = kDiscovering,
                 const InputFormat& format = JsonFormat()) {
  WorkerPool pool(2);
  return StreamParser(schema, format).parse(messages_of(texts), pool);
}

Counts counts_of(const StreamRows& rows) {
  const RowCounts& counts = rows.counts;
  return {counts.processed, counts.processed_with_error, counts.thrown_away, counts.unparseable};
}

/// "position:line fate"
Texts places_of(const StreamRows& rows) {
  constexpr std::array kFates = {"flawed", "thrown away", "unparseable"};
  Texts places;
  for (const RejectedRow& row : rows.rejects) {
    places.push_back(
        fmt::format("{}:{} {}", row.position, row.line, kFates.at(std::to_underlying(row.fate))));
  }
  return places;
}

NamedRow row(std::int64_t time, NamedRow others = {}) {
  others["__time"] = time;
  return others;
}

TEST(StreamParser, ReadsAnyLayoutOfJsonObjects) {
  const StreamRows rows =
      parse({R"({"t":1})", "{\"t\":2}\r\n\n{\"t\":3}\n", "{\n \"t\": 4\n}", R"([{"t":5}, {"t":6}])",
             R"({"t":7}{"t":8})", "\xEF\xBB\xBF{\"t\":9}"});
  EXPECT_THAT(named_rows(rows),
              ElementsAre(row(1), row(2), row(3), row(4), row(5), row(6), row(7), row(8), row(9)));
  EXPECT_EQ(counts_of(rows), (Counts{9, 0, 0, 0}));
}

TEST(StreamParser, AMessageThatNeverEndsSpoilsNoOther) {
  const StreamRows json = parse({"{\n\"t\": 1", R"({"t":2})", R"([{"t":3}, {"t":)", R"({"t":4})"});
  EXPECT_THAT(named_rows(json), ElementsAre(row(2), row(3), row(4)));
  EXPECT_THAT(places_of(json), ElementsAre("0:1 unparseable", "2:1 unparseable"));

  const StreamRows csv = parse({"1,a,1\n2,\"b", "3,c\",3", ""}, kFixed, kCsv);
  EXPECT_THAT(named_rows(csv),
              ElementsAre(row(1, {{"s", "a"}, {"n", 1}}), row(3, {{"s", "c\""}, {"n", 3}})));
  EXPECT_THAT(places_of(csv), ElementsAre("0:2 unparseable", "2:1 thrown away"));
}

TEST(StreamParser, AHeaderIsThatOfItsMessage) {
  const StreamRows rows =
      parse({"t,s\n1,a", "s,t\nb,2\nc,never", "\"t\n3"}, kFixed, DelimitedFormat());
  EXPECT_THAT(named_rows(rows), ElementsAre(row(1, {{"s", "a"}}), row(2, {{"s", "b"}})));
  EXPECT_THAT(places_of(rows), ElementsAre("1:3 unparseable", "2:1 unparseable"));
}

TEST(StreamParser, DiscoversTheNarrowestTypes) {
  const StreamRows rows =
      parse({R"({"t":1, "n":1, "x":1, "s":1, "b":true, "l":[2,1], "o":{"a":1}, "none":null})",
             R"({"t":2, "n":2, "x":0.5, "s":"2"})"});
  EXPECT_THAT(named_rows(rows), ElementsAre(row(1, {{"n", 1},
                                                    {"x", 1.0},
                                                    {"s", "1"},
                                                    {"b", 1},
                                                    {"l", *pack_json("[2,1]")},
                                                    {"o", *pack_json(R"({"a":1})")}}),
                                            row(2, {{"n", 2}, {"x", 0.5}, {"s", "2"}})));
  EXPECT_THAT(rows.parts[0].columns, SizeIs(7)) << "a column without a value has no type yet";
  EXPECT_THAT(named_rows(parse({R"({"t":1, "n":1})"}, schema_of("{}"))),
              ElementsAre(row(1, {{"n", "1"}})));
}

TEST(StreamParser, ReportsWhatDiscoveryLoses) {
  const StreamRows rows =
      parse({R"({"t":1, "x":9007199254740993})", R"({"t":2, "x":0.5})", R"({"t":3, "":1})"});
  EXPECT_EQ(counts_of(rows), (Counts{1, 2, 0, 0}));
  ASSERT_THAT(places_of(rows), ElementsAre("0:1 flawed", "2:1 flawed"));
  EXPECT_THAT(rows.rejects[0].cause, HasSubstr("may have lost digits"));
  EXPECT_THAT(rows.rejects[1].cause, HasSubstr("is left out"));
}

TEST(StreamParser, GivesATimeOnlyToRowsThatHaveNone) {
  WorkerPool pool(1);
  const Texts texts = {"{}", R"({"t":1})", R"({"t":"never"})"};
  const StreamRows rows = StreamParser(kFixed, JsonFormat()).parse(messages_of(texts), pool, 3);
  EXPECT_THAT(named_rows(rows), ElementsAre(row(3), row(1)));
}

TEST(StreamParser, GivesRowsTheirEnvelope) {
  WorkerPool pool(1);
  const Texts texts = {"{\"k\":\"own\"}\n{}", "", "{}", "{}"};
  std::vector<StreamMessage> messages = messages_of(texts);
  messages[0].envelope = {{"t", Cell::of_integer(1)}, {"k", Cell::of_text("key")}};
  messages[1].envelope = {{"t", Cell::of_integer(2)}, {"h", Cell::of_text("tombstone")}};
  messages[2].envelope = {{"t", Cell::of_integer(3)}, {"k", Cell::of_text("\xFF")}};
  const StreamRows rows = StreamParser(kDiscovering, JsonFormat()).parse(messages, pool);
  EXPECT_THAT(named_rows(rows),
              testing::UnorderedElementsAre(row(1, {{"k", "own"}}), row(1, {{"k", "key"}}),
                                            row(2, {{"h", "tombstone"}}), row(3)));
  EXPECT_THAT(places_of(rows), ElementsAre("2:1 flawed", "3:1 unparseable"));
}

std::string rows_with_own_keys(std::size_t rows) {
  std::string text;
  for (std::size_t i = 0; i < rows; ++i) text += fmt::format("{{\"t\":{0},\"key{0}\":1}}\n", i);
  return text;
}

TEST(StreamParser, KeysThatAreDataSpoilOnlyTheirMessage) {
  const StreamRows some = parse({rows_with_own_keys(1000), rows_with_own_keys(3000)});
  EXPECT_EQ(counts_of(some), (Counts{4000, 0, 0, 0}));
  EXPECT_EQ(named_rows(some).back(), row(2999, {{"key2999", 1}}));

  std::string wide = R"({"t":1)";
  for (std::size_t i = 0; i < limits().columns; ++i) wide += fmt::format(",\"{}\":0", i);
  const StreamRows too_many = parse(
      {rows_with_own_keys(limits().columns), "{\"t\":1}\n" + wide + "}\n{\"t\":2}", R"({"t":3})"});
  EXPECT_THAT(named_rows(too_many), ElementsAre(row(1), row(2), row(3)));
  EXPECT_EQ(counts_of(too_many), (Counts{3, 0, 0, limits().columns + 1}));
  EXPECT_THAT(places_of(too_many), ElementsAre("0:1 unparseable", "1:2 unparseable"));
}

/// Messages whose rows are good and bad in every way, with what must become of them.
struct RandomStream {
  static constexpr Interval kAccepted = {.start = 0, .end = 1'000'000};

  RandomStream(unsigned seed, bool is_csv) : random(seed), csv(is_csv) {
    for (std::size_t message = 0; message < 1500; ++message) {
      const std::size_t lines = message % 700 == 5 ? 30'000 : 1 + (random() % 3);
      const std::size_t bad_one_in = message == 5 ? 1000 : 20;
      std::size_t listed = 0;
      texts.emplace_back();
      for (std::size_t line = 1; line <= lines; ++line) {
        const std::string_view fate = add_line(random() % bad_one_in);
        if (!fate.empty() && ++listed <= 100)
          places.push_back(fmt::format("{}:{} {}", message, line, fate));
      }
      if (random() % 2 == 0) texts.back().pop_back();
    }
  }

  std::string_view add_line(std::size_t kind) {
    const auto time = static_cast<std::int64_t>(random() % 1000);
    const std::string text = fmt::format("text {}", random() % 100);
    const auto add = [&](std::string_view when, std::string_view number) {
      texts.back() += csv ? fmt::format("{},{},{}\n", when, text, number)
                          : fmt::format("{{\"t\":{},\"s\":\"{}\",\"n\":{}}}\n", when, text, number);
    };
    if (kind == 0 || kind == 1) {
      add(kind == 0 ? "\"soon\"" : "\xFF", "1");
      ++counts[3];
      return "unparseable";
    }
    if (kind == 2) {
      add("-5", "\"many\"");
      ++counts[2];
      return "thrown away";
    }
    add(std::to_string(time), kind == 3 ? "\"many\"" : "7");
    rows.push_back(row(time, {{"s", text}}));
    if (kind != 3) rows.back()["n"] = 7;
    ++counts[kind == 3 ? 1 : 0];
    return kind == 3 ? "flawed" : "";
  }

  std::mt19937 random;
  bool csv;
  Texts texts;
  NamedRows rows;
  Counts counts{};
  Texts places;
};

TEST(StreamParser, AccountsForEveryRowOfRandomMessages) {
  WorkerPool pool(2);
  for (const bool csv : {false, true}) {
    const RandomStream stream(7, csv);
    const StreamParser parser(kFixed, csv ? InputFormat(kCsv) : JsonFormat(),
                              RandomStream::kAccepted);
    const StreamRows rows = parser.parse(messages_of(stream.texts), pool);
    EXPECT_EQ(counts_of(rows), stream.counts);
    EXPECT_TRUE(named_rows(rows) == stream.rows);

    // A long message has more bad rows than are listed, and those listed need not be its first.
    const auto of_short_messages = [](Texts places) {
      std::erase_if(places, [](const std::string& place) {
        return place.starts_with("705:") || place.starts_with("1405:");
      });
      return places;
    };
    EXPECT_EQ(places_of(rows).size(), stream.places.size());
    EXPECT_EQ(of_short_messages(places_of(rows)), of_short_messages(stream.places));
  }
}

TEST(StreamParser, NoDamageReachesAnotherMessage) {
  std::mt19937 random(11);
  constexpr std::string_view kBytes = "{}[]\",:\n\r\\ 1t\xFF";
  for (const bool csv : {false, true}) {
    const std::string good = csv ? "1,\"a\",1\n1,b,2" : "{\"t\":1,\"s\":[\"a\"]}\n{\"t\":1}";
    Texts texts;
    for (std::size_t i = 0; i < 2000; ++i) {
      std::string damaged = good.substr(0, good.size() - (random() % 3));
      for (int n = 0; n < 2; ++n)
        damaged[random() % damaged.size()] = kBytes[random() % kBytes.size()];
      texts.push_back(damaged);
      texts.emplace_back(csv ? "9,whole,9" : R"({"t":9,"s":"whole","n":9})");
    }
    const StreamRows rows = parse(texts, kFixed, csv ? InputFormat(kCsv) : JsonFormat());
    EXPECT_EQ(std::ranges::count(named_rows(rows), row(9, {{"s", "whole"}, {"n", 9}})), 2000);
    for (const RejectedRow& reject : rows.rejects) EXPECT_EQ(reject.position % 2, 0);
  }
}

}  // namespace
}  // namespace ogham
