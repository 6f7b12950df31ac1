#include <algorithm>
#include <future>
#include <latch>
#include <limits>

#include "backends/metadata/migrations.h"
#include "backends/metadata/schema.h"
#include "backends/sql_fixture.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Runs `body` on several threads, which start together.
void race(int threads, const std::function<void()>& body) {
  std::latch ready(threads);
  std::vector<std::future<void>> runs;
  runs.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    runs.push_back(std::async(std::launch::async, [&] {
      ready.arrive_and_wait();
      body();
    }));
  }
  for (auto& run : runs) run.get();
}

struct SqlContract : testing::Test {
  Opener<std::unique_ptr<SqlConnection>> open = new_database();
  std::unique_ptr<SqlConnection> sql = with_things(open());
};

TEST_F(SqlContract, KeysAreComparedAndSortedAsBytes) {
  std::vector<std::string> names = {"", "A", "a", "a ", "á", "B", "'?\\", "\xFF", {"a\0", 2}};
  names.push_back(every_byte().substr(0, 255));
  for (const std::string& name : names) add_thing(*sql, name);
  std::ranges::sort(names);
  EXPECT_EQ(names_of_things(*sql), names);
  for (const std::string& name : names) {
    EXPECT_EQ(query_integer(*sql, "SELECT COUNT(*) FROM things WHERE name = ?", {name}), 1);
  }
}

TEST_F(SqlContract, ValuesComeBackAsTheyWent) {
  const std::string bytes = every_byte();
  const std::string large = numbered_bytes(5'000'000);
  const std::vector<std::pair<SqlValue, SqlValue>> rows = {
      {std::string_view(), std::numeric_limits<std::int64_t>::min()},
      {large, std::numeric_limits<std::int64_t>::max()},
      {{}, {}},
      {bytes, 0},
      {"007", -1}};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    add_thing(*sql, std::to_string(i), rows[i].first, rows[i].second);
  }
  std::size_t seen = 0;
  sql->run("SELECT data, amount FROM things ORDER BY name", {}, [&](auto row) {
    EXPECT_TRUE(std::pair(row[0], row[1]) == rows.at(seen)) << seen;
    ++seen;
  });
  EXPECT_EQ(seen, rows.size());
}

TEST_F(SqlContract, SumsAndConditionsAreIntegers) {
  EXPECT_EQ(query_integer(*sql, "SELECT SUM(amount) FROM things"), std::nullopt);
  add_thing(*sql, "?", {}, 0);
  for (const std::int64_t amount : {0L, 100'000'000L, -10'001L, (1L << 62) + 1}) {
    sql->run("UPDATE things SET amount = ? WHERE name = '?'", {amount});
    EXPECT_EQ(query_integer(*sql, "SELECT SUM(amount) FROM things"), amount);
    EXPECT_EQ(query_integer(*sql, "SELECT amount > ? FROM things", {0}), amount > 0 ? 1 : 0);
  }
}

TEST_F(SqlContract, AFailureUndoesTheTransactionAndSparesTheConnection) {
  const auto add_and_then = [&](const std::function<void()>& failure) {
    return [this, failure] {
      sql->transact(Access::kWrite, [&] {
        add_thing(*sql, "a");
        failure();
      });
    };
  };
  const auto refuse = [](auto... /*row*/) { fail(ErrorKind::kConflict, "No."); };
  EXPECT_THAT(add_and_then(refuse), throws(ErrorKind::kConflict));
  EXPECT_THAT(add_and_then([&] { sql->run("SELECT name FROM things", {}, refuse); }),
              throws(ErrorKind::kConflict));
  EXPECT_THAT(add_and_then([&] { add_thing(*sql, "a"); }), throws(ErrorKind::kIo));
  EXPECT_THAT(add_and_then([&] { sql->run("SELECT nothing FROM nowhere"); }),
              throws(ErrorKind::kIo));
  EXPECT_THAT(names_of_things(*sql), IsEmpty());
  add_thing(*open(), "b");
  EXPECT_THAT(names_of_things(*sql), ElementsAre("b"));
}

TEST_F(SqlContract, AReaderSeesOneSnapshot) {
  const auto other = open();
  sql->transact(Access::kRead, [&] {
    EXPECT_EQ(query_integer(*sql, "SELECT COUNT(*) FROM things"), 0);
    add_thing(*other, "a");
    EXPECT_EQ(query_integer(*sql, "SELECT COUNT(*) FROM things"), 0);
  });
  EXPECT_THAT(names_of_things(*sql), ElementsAre("a"));
}

TEST_F(SqlContract, WritersTakeTurns) {
  add_thing(*sql, "count", {}, 0);
  race(4, [&] {
    const auto own = open();
    for (int i = 0; i < 20; ++i) {
      own->transact(Access::kWrite, [&] {
        const std::int64_t count = query_integer(*own, "SELECT amount FROM things").value();
        own->run("UPDATE things SET amount = ?", {count + 1});
      });
    }
  });
  EXPECT_EQ(query_integer(*sql, "SELECT amount FROM things"), 80);
}

TEST_F(SqlContract, ReadsManyRows) {
  sql->transact(Access::kWrite, [&] {
    for (int i = 0; i < 50; ++i) add_thing(*sql, std::to_string(i), {}, i);
  });
  std::int64_t sum = 0;
  sql->run("SELECT a.amount FROM things a, things b, things c", {},
           [&](auto row) { sum += SqlRow(row).integer(); });
  EXPECT_EQ(sum, 1225 * 50 * 50);
}

TEST(MigrationContract, ManyProcessesCanStartAtOnce) {
  const auto open = new_database();
  race(6, [&] { migrate(*open()); });
  EXPECT_EQ(query_integer(*open(), "SELECT COUNT(*) FROM ogham_schema"), schema_steps().size());
}

/// Dies after a step, before that is recorded.
class DyingConnection final : public SqlConnection {
 public:
  DyingConnection(std::unique_ptr<SqlConnection> real, std::int64_t fatal_step)
      : real_(std::move(real)), fatal_step_(fatal_step) {}

  SqlDialect dialect() const override { return real_->dialect(); }
  void run_migration_step(const std::string& sql) override { real_->run_migration_step(sql); }

  void transact(Access access, const std::function<void()>& body) override {
    real_->transact(access, body);
  }

  void run(const std::string& sql, std::initializer_list<SqlValue> values,
           const RowHandler& on_row) override {
    if (std::ranges::contains(values, SqlValue(fatal_step_))) fail(ErrorKind::kCancelled, "Died.");
    real_->run(sql, values, on_row);
  }

 private:
  std::unique_ptr<SqlConnection> real_;
  std::int64_t fatal_step_;
};

TEST(MigrationContract, SurvivesDeathAfterEachStep) {
  const auto open = new_database();
  for (std::int64_t step = 1; step <= std::ssize(schema_steps()); ++step) {
    DyingConnection dying(open(), step);
    ASSERT_THAT([&] { migrate(dying); }, throws(ErrorKind::kCancelled));
  }
  migrate(*open());
  EXPECT_EQ(query_integer(*open(), "SELECT COUNT(*) FROM ogham_schema"), schema_steps().size());
  EXPECT_EQ(query_integer(*open(), "SELECT latest FROM ogham_counters WHERE name = 'change'"), 0);
}

}  // namespace
}  // namespace ogham
