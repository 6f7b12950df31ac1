#include "segment/segment.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <random>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/hash.h"
#include "segment/writer.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

using Random = std::mt19937_64;
using Cell = std::vector<Value>;

constexpr std::array<std::size_t, 6> kSizes = {0, 1, 65, 2048, 2049, 5000};

Vector vector_of(Type type, const std::vector<Cell>& cells) {
  VectorBuilder builder(type);
  for (const Cell& cell : cells) {
    for (const Value& value : cell) builder.append_value(value);
    if (cell.size() > 1) builder.join_last(cell.size());
  }
  return builder.finish();
}

std::vector<Cell> generate(std::size_t rows, const std::function<Cell()>& next) {
  std::vector<Cell> cells(rows);
  std::ranges::generate(cells, next);
  return cells;
}

EncodedColumn time_column(std::size_t rows) {
  return encode_column("__time", Vector::constant(kTimestampType, std::int64_t{0}, rows));
}

std::shared_ptr<const Segment> segment_of(const EncodedColumn& column) {
  return open_segment_bytes(write_segment_bytes({{time_column(column.rows), column}}), "test");
}

/// Doubles become their bits, so that NaN and -0.0 compare exactly.
Cell exactly(Cell cell) {
  for (Value& value : cell) {
    if (const auto* number = std::get_if<double>(&value))
      value = std::bit_cast<std::int64_t>(*number);
  }
  return cell;
}

Cell cell_at(const Vector& flat, std::size_t row) {
  if (!flat.is_multi_value()) return {flat.value_at(row)};
  Cell cell;
  for (std::size_t place = flat.offsets()[row]; place < flat.offsets()[row + 1]; ++place) {
    cell.push_back(flat.elements().value_at(place));
  }
  return cell;
}

void expect_rows(const Column& column, Rows rows, const std::vector<Cell>& cells) {
  const Vector read = column.read(rows).flatten();
  ASSERT_EQ(read.size(), rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    ASSERT_EQ(exactly(cell_at(read, i)), exactly(cells[rows[i]])) << "row " << rows[i];
  }
}

EncodedColumn expect_round_trip(Type type, const std::vector<Cell>& cells, Random& random) {
  EncodedColumn encoded = encode_column("x", vector_of(type, cells));
  const auto segment = segment_of(encoded);
  const Column& column = *segment->find_column("x");
  EXPECT_EQ(column.type(), type);
  expect_rows(column, Rows::range(0, cells.size()), cells);
  expect_rows(column, Rows::range(cells.size() / 3, cells.size() / 2), cells);
  std::vector<std::uint32_t> some;
  for (std::uint32_t row = 0; row < cells.size(); row += random() % 40) some.push_back(row);
  expect_rows(column, Rows::list(some), cells);
  return encoded;
}

/// Short strings over few bytes, zero among them, after a shared start of any length.
std::string random_string(Random& random) {
  std::string text(random() % 4 == 0 ? random() % 200 : 0, 'p');
  for (std::size_t left = random() % 14; left > 0; --left) text += "\0ab\xC3"[random() % 4];
  return text;
}

/// Values of every frequency, from one row to a third of them.
Value skewed_string(Random& random) {
  const std::uint64_t rank = random() % (std::uint64_t{1} << (random() % 5 * 3));
  return rank == 3 ? Value() : Value("v" + std::to_string(rank));
}

TEST(Segment, IntegersOfEveryWidthRoundTrip) {
  Random random(1);
  for (const std::size_t rows : kSizes) {
    for (const int shift : {0, 1, 31, 50, 63}) {
      const bool nullable = random() % 2 == 0;
      const auto next = [&]() -> Cell {
        if (nullable && random() % 3 == 0) return {Value()};
        return {static_cast<std::int64_t>(random()) >> shift};
      };
      expect_round_trip(kLongType, generate(rows, next), random);
    }
  }
}

TEST(Segment, NullsDoNotWidenBlocks) {
  std::vector<Cell> cells(5000, Cell{Value()});
  cells[2500] = cells[4999] = {std::int64_t{1} << 40};
  const auto segment = segment_of(encode_column("x", vector_of(kLongType, cells)));
  const Bounds bounds = segment->find_column("x")->packed()->bounds();
  EXPECT_EQ(bounds.min, bounds.max);
}

TEST(Segment, DecimalsAreStoredAsIntegers) {
  Random random(2);
  for (const Type type : {kFloatType, kDoubleType}) {
    for (const unsigned places : {0, 1, 2, 4}) {
      const auto next = [&]() -> Cell {
        if (random() % 9 == 0) return {Value()};
        const double value = (static_cast<double>(random() % 200'000) - 1e5) / std::pow(10, places);
        return {type == kFloatType ? static_cast<float>(value) : value};
      };
      const EncodedColumn column = expect_round_trip(type, generate(3000, next), random);
      EXPECT_EQ(column.layout.encoding, Encoding::kDecimals);
      EXPECT_THAT(column.layout.parameters, testing::ElementsAre(places));
    }
  }
}

TEST(Segment, EveryDoubleKeepsItsBits) {
  using Limits = std::numeric_limits<double>;
  Random random(3);
  for (const double odd : {-0.0, Limits::quiet_NaN(), -Limits::infinity(), Limits::denorm_min(),
                           Limits::max(), 0.1 + 0.2, 0x1p50, 1e-18}) {
    expect_round_trip(kDoubleType, {{1.5}, {odd}, {1e9}}, random);
    expect_round_trip(kFloatType, {{1.5}, {static_cast<float>(odd)}, {1e9}}, random);
  }
  for (const std::size_t rows : kSizes) {
    const auto next = [&] { return Cell{std::bit_cast<double>(random())}; };
    expect_round_trip(kDoubleType, generate(rows, next), random);
  }
}

TEST(Segment, StringsRoundTrip) {
  Random random(4);
  for (const std::size_t rows : kSizes) {
    for (const std::size_t values_max : {1, 4}) {
      const auto next = [&] {
        Cell cell(1 + (random() % values_max));
        for (Value& value : cell) value = random() % 7 == 0 ? Value() : random_string(random);
        return cell;
      };
      expect_round_trip(kStringType, generate(rows, next), random);
    }
  }
  expect_round_trip(kStringType, {{Value()}, {Value()}}, random);
}

TEST(Segment, DictionariesAreSortedAndSearchable) {
  Random random(5);
  std::set<std::string> distinct;
  std::vector<Cell> cells = {{Value()}};
  while (distinct.size() < 1000) cells.push_back({*distinct.insert(random_string(random)).first});
  const std::vector<std::string> sorted(distinct.begin(), distinct.end());
  // The dictionary outlives its segment.
  const auto dictionary =
      segment_of(encode_column("x", vector_of(kStringType, cells)))->find_column("x")->dictionary();
  ASSERT_EQ(dictionary->size(), sorted.size() + 1);

  for (int round = 0; round < 300; ++round) {
    const std::string text = random_string(random);
    EXPECT_EQ(dictionary->lower_bound(text),
              1 + (std::ranges::lower_bound(sorted, text) - sorted.begin()));
    std::vector<std::uint32_t> ids(random() % 20);
    for (std::uint32_t& id : ids) id = random() % (round % 2 == 0 ? 20 : dictionary->size());
    const Vector decoded = dictionary->decode(Rows::list(ids));
    for (std::size_t i = 0; i < ids.size(); ++i) {
      EXPECT_EQ(decoded.value_at(i), ids[i] == 0 ? Value() : sorted[ids[i] - 1]);
    }
  }
  EXPECT_EQ(dictionary->lower_bound("\xFF"), dictionary->size());
}

TEST(Segment, IndexesGiveTheRowsOfEachValue) {
  Random random(6);
  for (const std::size_t values_max : {1, 3}) {
    const std::vector<Cell> cells = generate(70'001, [&] {
      Cell cell(1 + (random() % values_max));
      for (Value& value : cell) value = skewed_string(random);
      return cell;
    });
    const auto segment = segment_of(encode_column("x", vector_of(kStringType, cells)));
    const Column& column = *segment->find_column("x");
    const Vector entries = column.dictionary()->decode(Rows::range(0, column.dictionary()->size()));

    const std::vector<std::uint64_t> none((cells.size() + 63) / 64);
    std::map<Value, std::set<std::size_t>> rows_of;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      for (const Value& value : cells[row]) rows_of[value].insert(row);
    }
    std::size_t total = 0;
    std::size_t derived = 0;
    for (std::uint32_t id = 0; id < entries.size(); ++id) {
      const std::set<std::size_t>& rows = rows_of[entries.value_at(id)];
      std::vector<std::uint64_t> expected = none;
      for (const std::size_t row : rows) expected[row / 64] |= std::uint64_t{1} << (row % 64);
      std::vector<std::uint64_t> bits = none;
      column.index()->add_rows(id, bits);
      ASSERT_EQ(bits, expected) << "id " << id;
      total += rows.size();
      ASSERT_EQ(column.index()->count_rows(0, id + 1), total);
      derived += column.index()->is_stored(id) ? 0 : 1;
    }
    EXPECT_GT(derived, 0);
  }
}

TEST(Segment, AnIndexIsOptional) {
  const auto segment = segment_of(encode_column("x", vector_of(kStringType, {{"a"}}), false));
  EXPECT_EQ(segment->find_column("x")->index(), nullptr);
  EXPECT_EQ(segment->find_column("y"), nullptr);
}

std::vector<EncodedColumn> columns_of_every_encoding() {
  constexpr std::size_t kRows = 150;
  Random random(7);
  const auto column = [&](const char* name, Type type, const std::function<Cell()>& next) {
    return encode_column(name, vector_of(type, generate(kRows, next)));
  };
  const auto small = [&] { return static_cast<std::int64_t>(random() % 9); };
  return {time_column(kRows),
          column("long", kLongType, [&] { return small() == 0 ? Cell{Value()} : Cell{small()}; }),
          column("decimal", kDoubleType, [&] { return Cell{static_cast<double>(small()) / 4}; }),
          column("bits", kFloatType, [&] { return Cell{small() == 0 ? -0.0 : 1.0}; }),
          column("string", kStringType, [&] { return Cell{skewed_string(random)}; }),
          column("multi", kStringType, [&] { return Cell{"a", skewed_string(random)}; })};
}

void read_everything(std::string bytes) {
  const auto segment = open_segment_bytes(std::move(bytes), "damaged");
  std::vector<std::uint64_t> bits((segment->row_count() + 63) / 64);
  for (const Field& field : segment->fields()) {
    const Column& column = *segment->find_column(field.name);
    column.read(Rows::range(0, segment->row_count())).flatten();
    if (column.index() == nullptr) continue;
    column.dictionary()->lower_bound("v5");
    for (std::uint32_t id = 0; id < column.dictionary()->size(); ++id)
      column.index()->add_rows(id, bits);
  }
}

std::optional<Error> error_from_reading(std::string bytes) {
  try {
    read_everything(std::move(bytes));
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

TEST(Segment, EveryChangedByteAndEveryTruncationIsNoticed) {
  const std::string intact = write_segment_bytes(columns_of_every_encoding());
  read_everything(intact);
  for (std::size_t place = 0; place < intact.size(); ++place) {
    std::string changed = intact;
    changed[place] = static_cast<char>(changed[place] ^ (1 << (place % 8)));
    EXPECT_THAT([&] { read_everything(changed); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("segment damaged")))
        << "byte " << place;
    EXPECT_THROW(open_segment_bytes(intact.substr(0, place), "cut"), Error) << place << " bytes";
  }
}

TEST(Segment, DamageUnderAMatchingChecksumIsAnErrorOrHarmless) {
  const std::vector<EncodedColumn> intact = columns_of_every_encoding();
  Random random(8);
  int noticed = 0;
  for (int round = 0; round < 5000; ++round) {
    std::vector<EncodedColumn> columns = intact;
    EncodedColumn& column = columns[random() % columns.size()];
    const std::size_t part = random() % column.parts.size();
    column.parts[part][random() % column.parts[part].size()] = static_cast<char>(random());
    column.layout.parts[part].checksum = hash_bytes(column.parts[part]);
    if (const std::optional<Error> error = error_from_reading(write_segment_bytes(columns))) {
      EXPECT_EQ(error->kind(), ErrorKind::kCorrupt) << error->what();
      ++noticed;
    }
  }
  EXPECT_GT(noticed, 500);
}

TEST(Segment, OpeningReadsOnlyTheFooter) {
  std::vector<EncodedColumn> columns = columns_of_every_encoding();
  columns[1].parts[0][0] ^= 1;
  const auto segment = open_segment_bytes(write_segment_bytes(columns), "test");
  EXPECT_EQ(segment->find_column("decimal")->read(Rows::range(0, 5)).size(), 5);
  EXPECT_THROW(segment->find_column("long")->read(Rows::range(0, 5)), Error);
}

TEST(Segment, WhatIsNewerIsRefusedUnlessOptional) {
  const auto refusal = testing::Optional(testing::Property(&Error::kind, ErrorKind::kUnsupported));
  std::vector<EncodedColumn> columns = columns_of_every_encoding();
  std::string newer = write_segment_bytes(columns);
  newer[8] = kSegmentFormatVersion + 1;
  EXPECT_THAT(error_from_reading(newer), refusal);

  columns.back().layout.parts.back().kind = std::bit_cast<PartKind>('z');
  EXPECT_FALSE(error_from_reading(write_segment_bytes(columns)));
  columns.back().layout.encoding = std::bit_cast<Encoding>('z');
  EXPECT_THAT(error_from_reading(write_segment_bytes(columns)), refusal);
}

}  // namespace
}  // namespace ogham
