#include "backends/cache_fixture.h"
#include "real.h"

namespace ogham {
namespace {

struct MemcachedFaults : FaultTest {
  std::unique_ptr<ResultCache> cache = open_memcached(section.memcached());
};

TEST_F(MemcachedFaults, ProcessesShareValues) {
  ASSERT_TRUE(keeps(*cache, "a", "1"));
  EXPECT_EQ(value_of(*open_memcached(section.memcached()), "a"), "1");
}

TEST_F(MemcachedFaults, ADamagedOrMisplacedValueIsAMiss) {
  for (const char* damage : {"flip", "truncate", "empty", "swap"}) {
    ASSERT_TRUE(keeps(*cache, "a", "first"));
    ASSERT_TRUE(keeps(*cache, "b", "second"));
    EXPECT_EQ(stagehand("damage_items", damage), "2");
    EXPECT_FALSE(value_of(*cache, "a")) << damage;
    EXPECT_FALSE(value_of(*cache, "b")) << damage;
  }
}

TEST_F(MemcachedFaults, AnOutageIsAMissAndThenEnds) {
  MemcachedOptions options = section.memcached();
  options.timeout = 200;
  cache = open_memcached(options);
  for (const char* fault : {"kill", "pause"}) {
    ASSERT_TRUE(keeps(*cache, "a", "1"));
    stagehand(fault);
    cache->put("b", "2");
    EXPECT_FALSE(value_of(*cache, "a"));
    stagehand("mend");
    EXPECT_TRUE(keeps(*cache, fault, "3"));
  }
}

TEST_F(MemcachedFaults, QueriesStayAwayFromAServerThatHasFailed) {
  MemcachedOptions options = section.through_link().memcached();
  options.timeout = 200;
  cache = open_memcached(options);
  ASSERT_TRUE(keeps(*cache, "a", "1"));
  stagehand("silence_link");
  for (int i = 0; i < 100; ++i) EXPECT_FALSE(value_of(*cache, "a"));
  EXPECT_LE(std::stoi(stagehand("count_unanswered", "get ")), 1);
}

TEST_F(MemcachedFaults, ADeadServerCostsOnlyItsShare) {
  MemcachedOptions options = section.memcached();
  options.hosts.push_back(stagehand("dead_address").substr(std::string_view("http://").size()));
  cache = open_memcached(options);
  std::vector<std::string> keys;
  for (int i = 0; i < 1000; ++i) cache->put(keys.emplace_back(std::to_string(i)), "v");
  const auto hits = [&] { return std::ranges::count(cache->get(keys), "v"); };
  EXPECT_TRUE(eventually([&] { return hits() > 400; }));
  EXPECT_LT(hits(), 600);
}

TEST_F(MemcachedFaults, ALongExpiryIsNotTakenForADate) {
  MemcachedOptions options = section.memcached();
  options.expiry = 365 * kMillisPerDay;
  EXPECT_TRUE(keeps(*open_memcached(options), "a", "1"));
}

}  // namespace
}  // namespace ogham
