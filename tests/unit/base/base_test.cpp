#include <atomic>
#include <cmath>
#include <limits>
#include <vector>

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/memory_budget.h"
#include "base/number_text.h"
#include "base/wire.h"
#include "base/worker_pool.h"

namespace ogham {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(NumberText, FormatsAsJavaDoes) {
  EXPECT_EQ(format_double(1), "1.0");
  EXPECT_EQ(format_double(-0.0), "-0.0");
  EXPECT_EQ(format_double(0.001), "0.001");
  EXPECT_EQ(format_double(0.00012), "1.2E-4");
  EXPECT_EQ(format_double(9'999'999.5), "9999999.5");
  EXPECT_EQ(format_double(1e10), "1.0E10");
  EXPECT_EQ(format_double(std::nan("")), "NaN");
  EXPECT_EQ(format_double(-std::numeric_limits<double>::infinity()), "-Infinity");
  EXPECT_EQ(format_float(10.1F), "10.1");
}

TEST(NumberText, ReadsOnlyWholeTexts) {
  EXPECT_EQ(parse_long("+42"), 42);
  EXPECT_EQ(parse_long("-9223372036854775808"), std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(parse_double("1.5e3"), 1500);
  for (const char* text : {"", "9223372036854775808", "1.0", "12a", "+-1"}) {
    EXPECT_EQ(parse_long(text), std::nullopt) << text;
  }
  EXPECT_EQ(parse_double("1,5"), std::nullopt);
}

TEST(MemoryBudget, NamesTheBudgetThatIsFull) {
  MemoryBudget server(100, "--memory");
  MemoryBudget query(80, "maxMemoryBytes", &server);
  {
    Reservation other(server);
    other.resize(50);
    Reservation own(query);
    own.resize(40);
    EXPECT_THAT([&] { own.resize(60); }, ThrowsMessage<Error>(HasSubstr("--memory")));
    EXPECT_THAT([&] { own.resize(90); }, ThrowsMessage<Error>(HasSubstr("maxMemoryBytes")));
    EXPECT_EQ(query.used_bytes(), 40);
    EXPECT_EQ(server.used_bytes(), 90);
  }
  EXPECT_EQ(server.used_bytes(), 0);
}

TEST(WorkerPool, RunsEachTaskOfNestedJobsOnce) {
  WorkerPool pool(4);
  std::vector<std::atomic<int>> runs(2000);
  std::vector<std::atomic<bool>> busy(pool.threads());
  pool.run(50, [&](std::size_t outer, std::size_t worker) {
    EXPECT_FALSE(busy[worker].exchange(true));
    pool.run(40, [&](std::size_t inner, std::size_t /*worker*/) { ++runs[(outer * 40) + inner]; });
    busy[worker] = false;
  });
  for (const std::atomic<int>& count : runs) ASSERT_EQ(count, 1);
}

TEST(WorkerPool, RethrowsAFailureAndCarriesOn) {
  WorkerPool pool(3);
  const auto fail_at_seven = [](std::size_t index, std::size_t /*worker*/) {
    if (index == 7) fail(ErrorKind::kIo, "seven");
  };
  EXPECT_THAT([&] { pool.run(100, fail_at_seven); }, ThrowsMessage<Error>("seven"));
  std::atomic<int> runs = 0;
  pool.run(10, [&](std::size_t /*index*/, std::size_t /*worker*/) { ++runs; });
  EXPECT_EQ(runs, 10);
}

struct Message {
  std::string name;
  std::optional<double> weight;
  std::variant<bool, std::vector<Message>> rest;

  bool operator==(const Message&) const = default;
};

TEST(Wire, CarriesStructsAndRefusesEveryTruncation) {
  const Message sent = {.name = "a", .rest = std::vector<Message>{{.weight = 1.5, .rest = true}}};
  const std::string bytes = serialise(sent);
  EXPECT_EQ(deserialise<Message>(bytes), sent);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(deserialise<Message>(bytes.substr(0, size)), Error);
  }
  EXPECT_THROW(deserialise<Message>(bytes + "x"), Error);
}

}  // namespace
}  // namespace ogham
