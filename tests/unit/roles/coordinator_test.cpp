#include <gmock/gmock.h>

#include "roles/simulated_cluster.h"
#include "roles/stored_rules.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;

struct Coordinating : testing::Test, SimulatedCluster {
  void join_all(std::initializer_list<const char*> addresses) {
    for (const char* address : addresses) join(address);
  }

  void set_replicas(std::uint32_t count) {
    rules["_default"] = {{.replicas = {{std::string(kDefaultTier), count}}}};
  }

  std::vector<SegmentId> publish_days(int count, Millis version = 1) {
    std::vector<SegmentRecord> segments;
    std::vector<SegmentId> ids;
    for (int day = 0; day < count; ++day) {
      segments.push_back(day_segment("t", day, version));
      ids.push_back(segments.back().id);
    }
    publish(std::move(segments));
    return ids;
  }

  /// The loads that it takes to settle.
  std::uint64_t loads_to_settle() {
    const std::uint64_t before = totals.loads;
    EXPECT_TRUE(settle());
    return totals.loads - before;
  }

 protected:
  void TearDown() override { EXPECT_EQ(totals.last_copies_dropped, 0); }
};

TEST_F(Coordinating, QueuedLoadsCountAsReplicas) {
  join_all({"a", "b", "c"});
  publish_days(20);
  EXPECT_THAT(coordinate().placement.orders, SizeIs(40));
  EXPECT_THAT(coordinate().placement.orders, IsEmpty());
}

TEST_F(Coordinating, AQueueIsBoundedAndTheLatestRowsComeFirst) {
  join("a");
  const std::vector<SegmentId> ids = publish_days(600);
  const std::vector<Order> orders = coordinate().placement.orders;
  ASSERT_THAT(orders, SizeIs(config.queue_max));
  EXPECT_EQ(orders[0].order.segment, ids.back());
}

TEST_F(Coordinating, AReplacementWaitsForAllOfItsPublicationAndOldCopiesForQueries) {
  join("a");
  const SegmentId old = publish_days(1)[0];
  ASSERT_TRUE(settle());
  config.queue_max = 1;
  pins.segments[old] = 0;
  const std::vector<SegmentId> fresh = publish_days(2, 2);
  coordinate();
  obey();
  coordinate();
  EXPECT_FALSE(find(fresh[0])->due || find(fresh[1])->due);
  EXPECT_NE(find(old), nullptr);

  ASSERT_TRUE(settle());
  EXPECT_TRUE(find(fresh[0])->due && find(fresh[1])->due);
  EXPECT_EQ(find(old), nullptr);
  EXPECT_THAT(holders(old), SizeIs(1));
  pins = {};
  ASSERT_TRUE(settle());
  EXPECT_THAT(holders(old), IsEmpty());
}

TEST_F(Coordinating, NeighbouringDaysGoToDifferentServersThroughAJoinToo) {
  set_replicas(1);
  join_all({"a", "b", "c"});
  const std::vector<SegmentId> ids = publish_days(600);
  const auto neighbours_together = [&] {
    int together = 0;
    for (std::size_t i = 1; i < ids.size(); ++i) together += holders(ids[i]) == holders(ids[i - 1]);
    return together;
  };
  ASSERT_TRUE(settle());
  EXPECT_EQ(neighbours_together(), 0);
  join("d");
  EXPECT_LE(loads_to_settle(), 160);
  EXPECT_LE(neighbours_together(), 15);  // By chance it would be 150.
  EXPECT_LT(imbalance(), 0.05);
}

TEST_F(Coordinating, ALostServerThatIsBackInTimeCausesNoMove) {
  join_all({"a", "b", "c"});
  publish_days(30);
  ASSERT_TRUE(settle());
  lose("a");
  EXPECT_EQ(loads_to_settle(), 0);
  now += lifetimes.lost_server - 1;
  change_leader();
  EXPECT_EQ(loads_to_settle(), 0);
  join("a");
  EXPECT_EQ(loads_to_settle(), 0);
  EXPECT_EQ(totals.drops, 0);
}

TEST_F(Coordinating, PastItsLifetimeALostServerIsReplacedEvenByANewLeader) {
  join_all({"a", "b", "c"});
  publish_days(30);
  ASSERT_TRUE(settle());
  lose("a");
  coordinate();
  now += lifetimes.lost_server;
  change_leader();
  EXPECT_EQ(loads_to_settle(), 20);
  join("a");
  ASSERT_TRUE(settle());
  EXPECT_THAT(copy_counts(), ElementsAre(Pair(2, 30)));
}

TEST_F(Coordinating, ASegmentWithNoCopyLeftGetsOneSooner) {
  join_all({"a", "b"});
  publish_days(10);
  ASSERT_TRUE(settle());
  join_all({"c", "d"});
  lose("a");
  lose("b");
  EXPECT_EQ(loads_to_settle(), 0);
  now += lifetimes.last_copy;
  EXPECT_EQ(loads_to_settle(), 10);
  now += lifetimes.lost_server;
  ASSERT_TRUE(settle());
  EXPECT_THAT(copy_counts(), ElementsAre(Pair(2, 10)));
}

TEST_F(Coordinating, NewRowsDoNotWaitForALostServer) {
  join_all({"a", "b", "c"});
  ASSERT_TRUE(settle());
  lose("a");
  coordinate();
  change_leader();
  publish_days(5);
  EXPECT_EQ(loads_to_settle(), 10);
}

TEST_F(Coordinating, ANewLeaderDropsNothingUntilItsPredecessorsOrdersAreVoid) {
  join_all({"a", "b"});
  publish_days(4);
  ASSERT_TRUE(settle());
  set_replicas(1);
  change_leader();
  EXPECT_THAT(coordinate().placement.orders, IsEmpty());
  obey();
  EXPECT_THAT(coordinate().placement.orders, SizeIs(4));
}

TEST_F(Coordinating, ADecommissionedServerIsEmptiedUnlessItHasTheLastCopy) {
  join("a");
  const std::vector<SegmentId> ids = publish_days(10);
  ASSERT_TRUE(settle());
  config.decommissioning = {"a"};
  ASSERT_TRUE(settle());
  EXPECT_EQ(totals.drops, 0);
  join("b");
  ASSERT_TRUE(settle());
  for (const SegmentId& id : ids) EXPECT_THAT(holders(id), ElementsAre("b"));
}

TEST_F(Coordinating, RowsMoveToAnotherTierAsTheyAgeAndAreThenDropped) {
  join("hot1", "hot");
  join("hot2", "hot");
  join("cold1", "cold");
  rules["t"] = parse_rules(R"([
    {"type": "loadByPeriod", "period": "P2D", "tieredReplicants": {"hot": 2}},
    {"type": "dropBeforeByPeriod", "period": "P10D"}])");
  rules["_default"] = parse_rules(R"([{"type": "loadForever", "tieredReplicants": {"cold": 1}}])");
  const SegmentId id = publish_days(1)[0];
  ASSERT_TRUE(settle());
  EXPECT_THAT(holders(id), ElementsAre("hot1", "hot2"));
  now = 3 * kMillisPerDay;
  ASSERT_TRUE(settle());
  EXPECT_THAT(holders(id), ElementsAre("cold1"));
  now = 11 * kMillisPerDay - 1;
  ASSERT_TRUE(settle());
  EXPECT_NE(find(id), nullptr);
  now += 1;
  ASSERT_TRUE(settle());
  EXPECT_EQ(find(id), nullptr);
  EXPECT_THAT(holders(id), IsEmpty());
}

TEST_F(Coordinating, ARuleForATierWithoutServersDropsNothing) {
  join_all({"a", "b"});
  publish_days(3);
  ASSERT_TRUE(settle());
  rules["t"] = parse_rules(R"([{"type": "loadForever", "tieredReplicants": {"typo": 1}}])");
  ASSERT_TRUE(settle());
  EXPECT_EQ(totals.drops, 0);
}

TEST_F(Coordinating, ABroadcastReachesEveryServerOfEveryTier) {
  join("a");
  join("b", "hot");
  rules["t"] = parse_rules(R"([{"type": "broadcastForever"}])");
  const SegmentId id = publish_days(1)[0];
  ASSERT_TRUE(settle());
  join("c");
  ASSERT_TRUE(settle());
  EXPECT_THAT(holders(id), ElementsAre("a", "b", "c"));
}

TEST_F(Coordinating, ARuleForNoCopiesMakesSegmentsColdUntilItChanges) {
  join("a");
  set_replicas(0);
  const SegmentId id = publish_days(1)[0];
  EXPECT_EQ(loads_to_settle(), 0);
  EXPECT_TRUE(find(id)->cold && find(id)->due);
  set_replicas(1);
  coordinate();
  EXPECT_FALSE(find(id)->cold);
  EXPECT_EQ(loads_to_settle(), 1);
}

TEST_F(Coordinating, DroppingADayDoesNotUncoverTheMonthThatItReplaced) {
  join("a");
  SegmentRecord month = day_segment("t", 0);
  month.id.interval.end = 31 * kMillisPerDay;
  publish({month});
  const SegmentId day = publish_days(1, 2)[0];
  rules["t"] = parse_rules(R"([{"type": "dropByInterval", "interval": "1970-01-01/P1D"}])");
  ASSERT_TRUE(settle());
  ASSERT_NE(find(day), nullptr);
  EXPECT_TRUE(find(day)->cold && find(day)->due);

  month.id.version = 3;  // It may never be loaded, so it hides nothing yet.
  publish({month});
  coordinate();
  EXPECT_NE(find(day), nullptr);

  rules["t"] = parse_rules(R"([{"type": "dropForever"}])");
  coordinate();
  EXPECT_NE(find(day), nullptr);  // The older rows go first.
  ASSERT_TRUE(settle());
  EXPECT_EQ(find(day), nullptr);
  EXPECT_EQ(find(month.id), nullptr);
}

TEST_F(Coordinating, ServersKeepToTheirCapacityAndAPublicationThatCannotFitIsStuck) {
  set_replicas(1);
  join("small", std::string(kDefaultTier), 1000);
  join("large", std::string(kDefaultTier), 3000);
  publish_days(20);
  ASSERT_TRUE(settle());
  EXPECT_LT(imbalance(), 0.01);
  EXPECT_THAT(coordinate().stuck, IsEmpty());
  publish_days(21, 2);
  EXPECT_EQ(loads_to_settle(), 20);
  EXPECT_THAT(coordinate().stuck, ElementsAre(Pair(testing::_, HasSubstr("historical.max_size"))));
}

TEST_F(Coordinating, WhereRoomIsShortASpareCopyGivesWayToAFirstOne) {
  for (const char* address : {"a", "b", "c", "d"}) join(address, std::string(kDefaultTier), 600);
  const SegmentId first = publish_days(12)[0];
  ASSERT_TRUE(settle());
  for (const std::string& address : holders(first)) lose(address);
  coordinate();
  now += lifetimes.lost_server;
  ASSERT_TRUE(settle());
  EXPECT_THAT(copy_counts(), ElementsAre(Pair(1, 12)));
}

TEST_F(Coordinating, AnOrderToDropDoesNotWaitForALostServer) {
  join_all({"a", "b"});
  const SegmentId id = publish_days(1)[0];
  ASSERT_TRUE(settle());
  config.decommissioning = {"a"};
  ASSERT_THAT(coordinate().placement.orders, SizeIs(1));
  lose("a");
  lose("b");
  coordinate();
  config.decommissioning = {};
  join("a");
  ASSERT_TRUE(settle());
  EXPECT_THAT(holders(id), ElementsAre("a"));
}

TEST_F(Coordinating, APausedCoordinatorDoesNothing) {
  join("a");
  publish_days(1);
  config.paused = true;
  EXPECT_EQ(loads_to_settle(), 0);
}

TEST(CoordinatorSimulation, RandomHistoriesLoseNoLastCopyAndEndInBalance) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    SimulatedCluster cluster(seed);
    const std::uint32_t replicas = 1 + seed % 3;
    cluster.rules["_default"] = {{.replicas = {{std::string(kDefaultTier), replicas}}}};
    cluster.config.queue_max = 40;
    const auto any_server = [&] { return std::to_string(random() % 8); };
    std::int64_t days = 0;
    for (int step = 0; step < 150; ++step) {
      std::vector<SegmentRecord> segments;
      while (segments.size() < 8)
        segments.push_back(day_segment("t", days++, 1, 50 + random() % 100));
      cluster.publish(std::move(segments));
      if (random() % 4 == 0) cluster.join(any_server());
      if (const std::string server = any_server(); random() % 10 == 0) {
        cluster.join(server);
        cluster.lose(server);
      }
      if (random() % 20 == 0) cluster.config.decommissioning = {any_server()};
      if (random() % 15 == 0) cluster.change_leader();
      cluster.now += static_cast<Millis>(random() % (2 * kMillisPerMinute));
      cluster.coordinate();
      cluster.obey(0.5);
    }
    cluster.config.decommissioning = {};
    for (int server = 0; server < 8; ++server) cluster.join(std::to_string(server));
    ASSERT_TRUE(cluster.settle(0.5));
    EXPECT_EQ(cluster.totals.last_copies_dropped, 0);
    EXPECT_THAT(cluster.copy_counts(), ElementsAre(Pair(replicas, days)));
    EXPECT_LT(cluster.imbalance(), 0.05);
  }
}

TEST(Rules, ReadBackAsTheyAreWrittenAndNameTheirFaults) {
  const std::string all = format_rules(parse_rules(R"([
    {"type": "loadByInterval", "interval": "2020/2021"},
    {"type": "loadByPeriod", "period": "P1M", "includeFuture": false, "useDefaultTierForNull": false},
    {"type": "broadcastByPeriod", "period": "PT1H"}, {"type": "dropForever"}])"));
  EXPECT_EQ(format_rules(parse_rules(all)), all);
  EXPECT_EQ(parse_rules(all)[0].total_replicas(), 2);
  EXPECT_EQ(parse_rules(all)[1].total_replicas(), 0);

  const auto complaint = [](const char* json) -> std::string {
    try {
      parse_rules(json);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_THAT(complaint(R"({"type": "dropForever"})"), HasSubstr("must be a list"));
  EXPECT_THAT(complaint(R"([{"type": "dropAll"}])"), HasSubstr("rules[0].type"));
  EXPECT_THAT(complaint(R"([{"type": "dropByPeriod"}])"), HasSubstr("rules[0].period"));
  EXPECT_THAT(complaint(R"([{"type": "loadForever", "tieredReplicants": {"hot": -1}}])"),
              HasSubstr("tieredReplicants.hot"));
}

}  // namespace
}  // namespace ogham
