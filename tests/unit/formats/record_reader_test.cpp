#include "formats/record_reader.h"

#include <map>
#include <random>

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "formats/cell_values.h"
#include "formats/time_format.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

/// The values of a record that are not NULL, by name.
using Record = std::map<std::string, std::string>;

struct Outcome {
  std::vector<Record> records;
  std::vector<std::string> problems;
  std::uint64_t bytes = 0;

  bool operator==(const Outcome&) const = default;
};

std::string show(Cell cell, const RecordBlock& block) {
  if (cell.kind() != Cell::Kind::kList) return format_cell(cell);
  std::vector<std::string> items;
  for (const Cell item : cell.items(block.list_items)) items.push_back(format_cell(item));
  return fmt::format("<{}>", fmt::join(items, "|"));
}

Outcome read_in_blocks(const std::string& text, const InputFormat& format,
                       std::size_t block_bytes) {
  static WorkerPool pool(3);
  RecordReader reader(
      {{.name = "f", .open = [&] { return stream_text(text); }}}, format,
      [](std::string_view) { return true; }, block_bytes);
  Outcome outcome;
  while (true) {
    std::vector<std::vector<Record>> blocks(5);
    const ReadSummary summary =
        reader.read(pool, blocks.size(), [&](std::size_t index, RecordBlock& block) {
          blocks[index].resize(block.rows.size());
          for (const CellColumn& column : block.columns) {
            for (std::size_t row = 0; row < block.rows.size(); ++row) {
              if (column.cells[row].kind() != Cell::Kind::kNull)
                blocks[index][row][column.name] = show(column.cells[row], block);
            }
          }
          return true;
        });
    if (summary.blocks == 0) return outcome;
    for (const std::vector<Record>& records : blocks) outcome.records.append_range(records);
    for (const RowProblem& problem : summary.problems)
      outcome.problems.push_back(problem.describe());
    outcome.bytes += summary.bytes;
  }
}

/// Also checks that it makes no difference where the blocks are cut.
Outcome read(const std::string& text, const InputFormat& format, std::size_t block_bytes_min = 4) {
  const Outcome whole = read_in_blocks(text, format, RecordReader::kBlockBytes);
  for (std::size_t bytes = block_bytes_min; bytes < block_bytes_min + 12; ++bytes) {
    EXPECT_EQ(read_in_blocks(text, format, bytes), whole) << bytes << " bytes a block of " << text;
  }
  return whole;
}

TEST(DelimitedText, WhateverIsQuotedComesBack) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    const std::string delimiter = std::array{",", ";", "\t", "::"}[random() % 4];
    const std::string line_break = std::array{"\n", "\r\n", "\r"}[random() % 3];
    std::string text = fmt::format("id{}text", delimiter);
    std::vector<Record> expected;
    for (int row = 0; row < 20; ++row) {
      std::string value;
      std::string quoted;
      for (std::size_t left = random() % 6; left > 0; --left) {
        const std::string piece =
            std::array{"a", "é", "\"", "\n", "\r", " ", delimiter.c_str()}[random() % 7];
        value += piece;
        quoted += piece == "\"" ? "\"\"" : piece;
      }
      text += fmt::format("{}{}{}\"{}\"", line_break, row, delimiter, quoted);
      expected.push_back({{"id", std::to_string(row)}, {"text", value}});
    }
    EXPECT_EQ(read(text, DelimitedFormat{.delimiter = delimiter}),
              (Outcome{expected, {}, text.size()}));
  }
}

TEST(DelimitedText, AnyTextReadsAlikeHoweverItIsCut) {
  std::mt19937 random(2);
  for (int round = 0; round < 400; ++round) {
    const DelimitedFormat format = {.delimiter = round % 2 == 0 ? "," : ", "};
    std::string text = "a, b\n";
    for (int i = 0; i < 40; ++i) text += "xx,,\"\n\r "[random() % 8];
    try {
      read_in_blocks(text, format, RecordReader::kBlockBytes);
    } catch (const Error& error) {
      EXPECT_THAT([&] { read_in_blocks(text, format, 5); },
                  ThrowsMessage<Error>(testing::StrEq(error.what())));
      continue;
    }
    read(text, format);
  }
}

TEST(DelimitedText, BadRowsHaveTheirLines) {
  const Outcome outcome =
      read("\xEF\xBB\xBFtitle\n\na,b\n\"1\n1\",2\n\n1,2,3\n3\n\"4\"x,5\n\xE9,6\n7,3\" nail,\n",
           DelimitedFormat{.skipped_lines = 1});
  EXPECT_THAT(outcome.records, ElementsAre(Record{{"a", "1\n1"}, {"b", "2"}}, Record{{"a", "3"}},
                                           Record{{"a", "7"}, {"b", "3\" nail"}}));
  EXPECT_THAT(outcome.problems, ElementsAre("f, line 7: expected 2 fields but found 3",
                                            "f, line 8: expected 2 fields but found 1",
                                            StartsWith("f, line 9: text follows"),
                                            StartsWith("f, line 10: the text is not UTF-8")));
  EXPECT_THAT([] { read("a\n1\n\"2\n3\n", DelimitedFormat()); },
              ThrowsMessage<Error>(StartsWith("f, line 3: a quotation mark is opened")));
}

TEST(DelimitedText, HeadersGetUsableNames) {
  EXPECT_THAT(read(", a ,a\n1,2,3", DelimitedFormat()).records,
              ElementsAre(Record{{"column_1", "1"}, {"a", "2"}, {"a_2", "3"}}));
}

TEST(DelimitedText, TsvHasNoQuotingAndMayHaveLists) {
  const DelimitedFormat format{
      .delimiter = "\t", .quoted = false, .list_delimiter = "+", .columns = {"a", "b"}};
  EXPECT_THAT(read("\"x\ty+z\n", format).records,
              ElementsAre(Record{{"a", "\"x"}, {"b", "<y|z>"}}));
}

TEST(Json, KeepsEveryKindOfValue) {
  const Outcome outcome =
      read(R"({"s":"\u00e9\n","n":null,"i":-9007199254740993,"r":1.5,"b":true,"l":["a",1]}
{"o":{"k": [1]},"l":[[1]],"i":18446744073709551615,"big":123456789012345678901234567890,"s":1,"s":2})",
           JsonFormat());
  EXPECT_THAT(outcome.records, ElementsAre(Record{{"s", "é\n"},
                                                  {"i", "-9007199254740993"},
                                                  {"r", "1.5"},
                                                  {"b", "true"},
                                                  {"l", "<a|1>"}},
                                           Record{{"o", R"({"k":[1]})"},
                                                  {"l", "[[1]]"},
                                                  {"i", "18446744073709551615"},
                                                  {"big", "123456789012345678901234567890"},
                                                  {"s", "2"}}));
}

// A selector makes every record go through the general parser.
TEST(Json, FlatRecordsReadAsTheGeneralParserReadsThem) {
  const std::vector<std::string> keys = {
      R"("a")",   R"("b")",      R"("")",
      R"("ab" )", R"("\u0061")", R"("a key of more than thirty-two bytes: é")"};
  const std::vector<std::string> values = {"0",
                                           "-0",
                                           "7",
                                           "-12345678",
                                           "123456789",
                                           "9223372036854775807",
                                           "-9223372036854775808",
                                           "9223372036854775808",
                                           "18446744073709551616",
                                           "-123456789012345678901",
                                           "0.0",
                                           "-0.0",
                                           "1.5",
                                           " 1e3",
                                           "2.5E-3",
                                           "1e+999",
                                           "1e-999",
                                           "true",
                                           "false ",
                                           "null",
                                           R"("")",
                                           R"("text")",
                                           R"("北京")",
                                           R"("a\"b")",
                                           R"("a text of more than thirty-two bytes, and then: é")",
                                           "[1]"};
  const std::string damage = "\"\\{}[],: \t\r0-+.eEn\x01\xFF";
  const auto selecting = std::make_shared<FlattenSpec>(
      FlattenSpec{.fields = {{.name = "absent", .selector = {.start = {.steps = {"absent"}}}}}});
  std::mt19937 random(5);
  const auto any_of = [&](const auto& choices) { return choices[random() % choices.size()]; };
  for (int round = 0; round < 1500; ++round) {
    std::string text;
    for (int line = 0; line < 8; ++line) {
      std::string record = "{";
      for (std::size_t key = random() % 2; key < keys.size(); key += 1 + (random() % 3)) {
        record += fmt::format("{}:{}{}", keys[key], any_of(values), random() % 2 == 0 ? "," : ", ");
      }
      record.replace(record.rfind(','), 1, "}");
      if (random() % 3 == 0) {
        record.replace(random() % record.size(), random() % 3, random() % 2, any_of(damage));
      }
      text += record + '\n';
    }
    ASSERT_EQ(
        read_in_blocks(text, JsonFormat{.only_lines = true}, text.size() + 1),
        read_in_blocks(text, JsonFormat{.only_lines = true, .flatten = selecting}, text.size() + 1))
        << text;
  }
}

TEST(Json, ABadLineCostsOnlyItself) {
  const Outcome outcome = read(
      "{\"a\":1,\r\n\n[1]\n{\"a\":\"\xFF\"}\n{\"a\":\"\\ud800\"}\n{\"a\":2}\r\n", JsonFormat());
  EXPECT_THAT(outcome.records, ElementsAre(Record{{"a", "2"}}));
  EXPECT_THAT(outcome.problems, ElementsAre(StartsWith("f, line 1: invalid JSON"),
                                            "f, line 3: the record is not a JSON object",
                                            HasSubstr("line 4: the text is not UTF-8"),
                                            StartsWith("f, line 5: invalid JSON")));
}

TEST(Json, ObjectsMaySpanLinesOrSitInAnArray) {
  for (const char* text : {"[\n {\"a\": \"}\\\"\"},\n {\"a\":\n 2}\n]\n",
                           "{\n\"a\": \"}\\\"\"\n}\n{\"a\":2}", "{\"a\":\"}\\\"\"}\r{\"a\":2}\r"}) {
    EXPECT_THAT(read(text, JsonFormat(), 16).records,
                ElementsAre(Record{{"a", "}\""}}, Record{{"a", "2"}}));
  }
  EXPECT_THAT([] { read("[{\"a\":1},\n{\"a\":", JsonFormat()); },
              ThrowsMessage<Error>(StartsWith("f, line 2: the object")));
}

TEST(Json, KeysThatAreReallyDataAreRefused) {
  std::string text;
  for (int row = 0; row < 5000; ++row) text += fmt::format("{{\"{}\":1}}\n", row);
  EXPECT_THAT([&] { read(text, JsonFormat()); }, ThrowsMessage<Error>(HasSubstr("different keys")));
}

TEST(TimeFormat, ReadsEachUnitAndNothingWild) {
  constexpr Millis kTime = 1'738'584'000'123;
  EXPECT_EQ(TimeFormat("auto").read(Cell::of_text(" 2025-02-03 12:00:00.123 UTC")), kTime);
  EXPECT_EQ(TimeFormat("auto").read(Cell::of_text("1738584000123")), kTime);
  EXPECT_EQ(TimeFormat("posix").read(Cell::of_real(1738584000.123)), kTime);
  EXPECT_EQ(TimeFormat("micro").read(Cell::of_integer((kTime * 1000) + 999)), kTime);
  EXPECT_EQ(TimeFormat("nano").read(Cell::of_integer(-1)), -1);
  EXPECT_EQ(TimeFormat("yyyyMMdd").read(Cell::of_integer(19700102)), kMillisPerDay);
  EXPECT_EQ(TimeFormat("millis").read(Cell::of_integer(kTime * 1000)), std::nullopt);
  EXPECT_EQ(TimeFormat("posix").read(Cell::of_integer(INT64_MAX)), std::nullopt);
  EXPECT_EQ(TimeFormat("auto").read(Cell::of_text("NaN")), std::nullopt);
}

}  // namespace
}  // namespace ogham
