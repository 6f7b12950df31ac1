#include <algorithm>
#include <list>
#include <random>

#include "backends/coordination_fixture.h"

namespace ogham {
namespace {

struct CoordinationContract : testing::Test {
  Opener<std::shared_ptr<Coordination>> open = new_coordination();
  std::shared_ptr<Coordination> writer = open();
  std::shared_ptr<Coordination> reader = open();
};

TEST_F(CoordinationContract, AWatcherHearsOfEveryKindOfChange) {
  Follower follower(*reader, "f");
  ASSERT_TRUE(follower.comes_to_see({}));
  writer->put("f", "a", "1");
  ASSERT_TRUE(follower.comes_to_see({{"a", "1"}}));
  writer->put("f", "a", "2");
  ASSERT_TRUE(follower.comes_to_see({{"a", "2"}}));
  writer->put("f", "b", "");
  ASSERT_TRUE(follower.comes_to_see({{"a", "2"}, {"b", ""}}));
  writer->remove("f", "a");
  writer->remove("f", "never put");
  ASSERT_TRUE(follower.comes_to_see({{"b", ""}}));
}

TEST_F(CoordinationContract, NamesAndValuesAreAnyBytes) {
  Values values = {{every_byte(), every_byte()}, {"large", numbered_bytes(899'000)}};
  for (const char* name : {"", ".", "..", "/", "a/b", "%", "%2F", "名", "A", "a", "a "}) {
    values[name] = name;
  }
  for (const auto& [name, value] : values) writer->put(every_byte(), name, value);
  EXPECT_TRUE(comes_to_hold(*reader, every_byte(), values));
}

TEST_F(CoordinationContract, FoldersDoNotNest) {
  writer->put("queues", "a", "1");
  writer->put("queues/a", "b", "2");
  writer->put("", "c", "3");
  EXPECT_TRUE(comes_to_hold(*reader, "", {{"c", "3"}}));
  EXPECT_TRUE(comes_to_hold(*reader, "queues/a", {{"b", "2"}}));
  EXPECT_TRUE(comes_to_hold(*reader, "queues", {{"a", "1"}}));
}

TEST_F(CoordinationContract, AnUnchangedEntryKeepsItsPointer) {
  writer->put("f", "still", "1");
  ASSERT_TRUE(comes_to_hold(*reader, "f", {{"still", "1"}}));
  const auto before = reader->list("f").at("still");
  writer->put("f", "still", "1");
  writer->put("f", "new", "2");
  ASSERT_TRUE(comes_to_hold(*reader, "f", {{"new", "2"}, {"still", "1"}}));
  EXPECT_EQ(reader->list("f").at("still"), before);
}

TEST_F(CoordinationContract, APutReplacesWhatAnEarlierProcessLeft) {
  writer->put("f", "a", "old");
  ASSERT_TRUE(comes_to_hold(*reader, "f", {{"a", "old"}}));
  const auto successor = open();
  successor->put("f", "a", "new");
  ASSERT_TRUE(comes_to_hold(*reader, "f", {{"a", "new"}}));
  writer.reset();
  successor->put("f", "b", "");
  EXPECT_TRUE(comes_to_hold(*reader, "f", {{"a", "new"}, {"b", ""}}));
}

TEST_F(CoordinationContract, AWatcherCatchesUpWithAnyBurst) {
  Follower follower(*reader, "f");
  std::mt19937 random(1);
  Values values;
  for (int change = 1; change <= 3000; ++change) {
    const std::string name = std::to_string(random() % 150);
    if (random() % 3 == 0) {
      values.erase(name);
      writer->remove("f", name);
    } else {
      writer->put("f", name, values[name] = std::to_string(change));
    }
    if (change % 500 == 0) ASSERT_TRUE(follower.comes_to_see(values));
  }
}

TEST_F(CoordinationContract, ADestroyedWatchIsNotCalled) {
  std::atomic<int> calls = 0;
  reader->watch("f", [&] { ++calls; }).reset();
  calls = 0;
  Follower follower(*reader, "f");
  writer->put("f", "a", "1");
  ASSERT_TRUE(follower.comes_to_see({{"a", "1"}}));
  EXPECT_EQ(calls, 0);
}

TEST_F(CoordinationContract, CandidatesLeadOneAfterAnother) {
  Candidate elsewhere(*reader, "another/office");
  std::list<Candidate> line;
  for (int i = 0; i < 5; ++i) line.emplace_back(i % 2 == 0 ? *writer : *reader);
  const auto leads = [](Candidate& candidate) { return candidate.term().has_value(); };
  while (!line.empty()) {
    ASSERT_TRUE(eventually([&] { return std::ranges::any_of(line, leads); }));
    ASSERT_EQ(std::ranges::count_if(line, leads), 1);
    line.erase(std::ranges::find_if(line, leads));
  }
  EXPECT_TRUE(elsewhere.comes_to_lead());
}

TEST_F(CoordinationContract, ATermOutlastsRivalsComingAndGoing) {
  Candidate first(*writer);
  ASSERT_TRUE(first.comes_to_lead());
  const auto term = first.term();
  for (const char* round : {"1", "2"}) {
    Candidate rival(*writer);
    writer->put("f", "round", round);
    ASSERT_TRUE(comes_to_hold(*writer, "f", {{"round", round}}));
    EXPECT_FALSE(rival.term());
  }
  EXPECT_EQ(first.term(), term);
}

}  // namespace
}  // namespace ogham
