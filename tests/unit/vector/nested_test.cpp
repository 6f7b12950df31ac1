#include "vector/nested.h"

#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "base/error.h"
#include "vector/json_path.h"
#include "vector/nested_text.h"

namespace ogham {
namespace {

template <typename T>
std::string pack(const std::vector<T>& elements) {
  std::string bytes;
  NestedWriter writer(bytes);
  writer.begin_array();
  for (const T& element : elements) writer.add(element);
  writer.end();
  return bytes;
}

template <typename T, typename Read>
void check_order_and_round_trip(const std::vector<T>& pool, Read read) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  const auto draw = [&] {
    std::vector<T> elements(random() % 4);
    for (T& element : elements) element = pool[random() % pool.size()];
    return elements;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::vector<T> a = draw();
    const std::vector<T> b = draw();
    const std::string bytes = pack(a);
    ASSERT_EQ(bytes < pack(b), a < b);
    std::vector<T> unpacked;
    for (const Nested item : Nested(bytes)) unpacked.push_back(std::invoke(read, item));
    ASSERT_EQ(unpacked, a);
  }
}

TEST(Nested, ArraysSortAsTheirBytesDo) {
  using Longs = std::numeric_limits<std::int64_t>;
  check_order_and_round_trip<std::int64_t>(
      {Longs::min(), -65537, -257, -256, -255, -2, -1, 0, 1, 255, 256, 1LL << 56, Longs::max()},
      &Nested::as_long);
  const double infinity = std::numeric_limits<double>::infinity();
  check_order_and_round_trip<double>({-infinity, -2.5, -1e-300, -0.0, 0.0, 5e-324, 1, infinity},
                                     &Nested::as_double);
  using namespace std::string_literals;
  check_order_and_round_trip<std::string>({"", "\0"s, "\0\1"s, "\1", "\2", "a", "a\0"s, "ab", "é"},
                                          &Nested::as_string);
}

TEST(Nested, JsonComesBackAsItWasWritten) {
  const std::string text = R"({"b":[1,-2.5,null,true,{}],"a":{"":"\u0000\"é"},"c":[[]]})";
  const std::string bytes = *pack_json(text);
  EXPECT_EQ(to_json(Nested(bytes)), text);
  EXPECT_EQ(to_json(JsonPath::parse("$.b[-2]").find_in(Nested(bytes))), "true");
  EXPECT_EQ(JsonPath::parse("$['a'][''].x[0]").to_string(), "$.a[''].x[0]");
}

TEST(Nested, DamagedBytesAreAnError) {
  const std::string bytes = *pack_json(R"([["text",1000]])");
  EXPECT_THROW(to_json(Nested(bytes.substr(0, 6))), Error);
  EXPECT_THROW(to_json(Nested(bytes.substr(0, bytes.size() - 3))), Error);
}

}  // namespace
}  // namespace ogham
