#include "backends/cache_fixture.h"
#include "base/worker_pool.h"

namespace ogham {
namespace {

struct CacheContract : testing::Test {
  std::unique_ptr<ResultCache> cache = new_cache();
};

TEST_F(CacheContract, KeysAndValuesAreAnyBytes) {
  const std::string long_key = numbered_bytes(100'000);
  const std::vector<std::string> keys = {"", "a b\r\nc", every_byte(), long_key, long_key + "x"};
  for (const std::string& key : keys) {
    EXPECT_FALSE(value_of(*cache, key));
    ASSERT_TRUE(keeps(*cache, key, key));
  }
  for (const std::string& key : keys) EXPECT_TRUE(value_of(*cache, key) == key);
}

TEST_F(CacheContract, AnswersForEachOfManyKeysInOrder) {
  std::vector<std::string> keys = {"0"};  // It comes twice.
  std::vector<std::optional<std::string>> values = {"v0"};
  for (int i = 0; i < 3000; ++i) {
    keys.push_back(std::to_string(i));
    values.push_back(i % 3 == 0 ? std::optional("v" + keys.back()) : std::nullopt);
    if (values.back()) cache->put(keys.back(), *values.back());
  }
  EXPECT_TRUE(eventually([&] { return cache->get(keys) == values; }));
  EXPECT_TRUE(cache->get({}).empty());
}

TEST_F(CacheContract, AValueThatIsTooLargeIsAMissAndHarmsNoOther) {
  ASSERT_TRUE(keeps(*cache, "before", "1"));
  for (const std::size_t size : {2'000'000, 80'000'000}) {
    const std::string value = numbered_bytes(size);
    cache->put("large" + std::to_string(size), value);
    ASSERT_TRUE(keeps(*cache, "after" + std::to_string(size), "2"));
    EXPECT_TRUE(value_of(*cache, "large" + std::to_string(size)).value_or(value) == value);
  }
  EXPECT_FALSE(value_of(*cache, "large80000000"));
  EXPECT_EQ(value_of(*cache, "before"), "1");
}

TEST_F(CacheContract, ThreadsNeverGetOneAnothersValues) {
  WorkerPool(4).run(2000, [&](std::size_t index, std::size_t /*worker*/) {
    const std::string key = std::to_string(index % 100);
    cache->put(key, "v" + key);
    EXPECT_EQ(value_of(*cache, key).value_or("v" + key), "v" + key);
  });
  EXPECT_TRUE(eventually([&] { return value_of(*cache, "99") == "v99"; }));
}

}  // namespace
}  // namespace ogham
