#include <future>

#include "backends/sql_fixture.h"
#include "real.h"

namespace ogham {
namespace {

using testing::ElementsAre;

struct DatabaseFaults : FaultTest {
  /// Opening alone does not connect.
  auto using_it(const DatabaseOptions& options) const {
    return [this, options] { names_of_things(*section.open_database(options)); };
  }

  std::unique_ptr<SqlConnection> sql = with_things(section.open_database());
};

TEST_F(DatabaseFaults, AKilledServerIsUnavailableAndKeepsWhatWasCommitted) {
  const auto idle = section.open_database();
  add_thing(*idle, "committed");
  const auto interrupted = [&] {
    sql->transact(Access::kWrite, [&] {
      add_thing(*sql, "half");
      stagehand("kill");
      add_thing(*sql, "done");
    });
  };
  EXPECT_THAT(interrupted, throws(ErrorKind::kUnavailable, section["port"]));
  EXPECT_THAT([&] { names_of_things(*sql); }, throws(ErrorKind::kUnavailable));
  stagehand("mend");
  EXPECT_THAT(names_of_things(*sql), ElementsAre("committed"));
  EXPECT_THAT(names_of_things(*idle), ElementsAre("committed"));
}

TEST_F(DatabaseFaults, APausedServerHangsNobody) {
  stagehand("pause");
  auto connecting = std::async(std::launch::async, using_it(section.database()));
  EXPECT_THAT([&] { names_of_things(*sql); }, throws(ErrorKind::kUnavailable));
  const auto outcome = connecting.share();
  EXPECT_THAT([&] { outcome.get(); }, throws(ErrorKind::kUnavailable));
  stagehand("mend");
  EXPECT_TRUE(eventually([&] { return names_of_things(*sql).empty(); }));
}

TEST_F(DatabaseFaults, AFrozenWriterIsUndoneAndLetsTheNextOneIn) {
  const auto next = section.open_database();
  const auto frozen = [&] {
    sql->transact(Access::kWrite, [&] {
      add_thing(*sql, "contested");
      add_thing(*sql, "frozen");
      EXPECT_TRUE(eventually([&] {
        add_thing(*next, "contested");
        return true;
      }));
    });
  };
  EXPECT_THAT(frozen, throws(ErrorKind::kUnavailable));
  EXPECT_TRUE(eventually([&] { return names_of_things(*sql).size() == 1; }));
}

TEST_F(DatabaseFaults, ACommitWhoseReplyIsLostIsNotRepeated) {
  DatabaseOptions options = section.through_link().database();
  options.tls = TlsMode::kOff;  // So that the link can see the commit.
  const auto unlucky = section.open_database(options);
  int runs = 0;
  const auto write = [&] {
    unlucky->transact(Access::kWrite, [&] {
      add_thing(*unlucky, std::to_string(++runs));
      stagehand("cut_link_after", "COMMIT");
    });
  };
  EXPECT_THAT(write, throws(ErrorKind::kUnavailable));
  // A writer's turn comes after that of the commit in doubt.
  unlucky->transact(Access::kWrite,
                    [&] { EXPECT_EQ(query_integer(*unlucky, "SELECT COUNT(*) FROM things"), 1); });
  EXPECT_EQ(runs, 1);
}

TEST_F(DatabaseFaults, RunsTheVictimOfADeadlockAgain) {
  add_thing(*sql, "a", {}, 0);
  add_thing(*sql, "b", {}, 0);
  int runs = 0;
  sql->transact(Access::kWrite, [&] {
    sql->run("UPDATE things SET amount = amount + 1 WHERE name = 'a'");
    if (++runs == 1) stagehand("lock_b_then_a", section["database"]);
    sql->run("UPDATE things SET amount = amount + 1 WHERE name = 'b'");
  });
  EXPECT_EQ(runs, 2);
  EXPECT_EQ(query_integer(*sql, "SELECT SUM(amount) FROM things"), 2);
}

TEST_F(DatabaseFaults, WrongSettingsAreNoOutage) {
  DatabaseOptions options = section.database();
  options.password = "marker-secret";
  EXPECT_THAT(using_it(options), throws(ErrorKind::kIo, "password"));
  EXPECT_THAT(using_it(options), testing::Not(throws(ErrorKind::kIo, "marker-secret")));
  options.password = "";
  EXPECT_THAT(using_it(options), throws(ErrorKind::kIo, "password"));
  options = section.database();
  options.database = "no such=database";
  EXPECT_THAT(using_it(options), throws(ErrorKind::kIo, "no such=database"));
}

TEST_F(DatabaseFaults, ChecksTheCertificateAndTheHostsName) {
  DatabaseOptions options = section.database();
  options.tls = TlsMode::kVerify;
  options.tls_ca_file = stagehand("certificate");
  EXPECT_NO_THROW(using_it(options)());
  options.host = "127.1";  // Another name for the same address.
  options.tls_ca_file = "";
  EXPECT_THAT(using_it(options), throws(ErrorKind::kIo));
  options.host = "localhost";
  options.tls_ca_file = stagehand("certificate");
  EXPECT_THAT(using_it(options), throws(ErrorKind::kIo));
  options.host = section["host"];
  for (const std::string& file : {std::string(), stagehand("strange_certificate"), new_path()}) {
    options.tls_ca_file = file;
    EXPECT_THAT(using_it(options), throws(ErrorKind::kIo)) << file;
  }
}

using MySqlFaults = DatabaseFaults;

TEST_F(MySqlFaults, ARowBeyondThePacketLimitIsNoOutage) {
  EXPECT_THAT([&] { add_thing(*sql, "a", numbered_bytes(70 << 20)); },
              throws(ErrorKind::kResourceLimit, "max_allowed_packet"));
}

}  // namespace
}  // namespace ogham
