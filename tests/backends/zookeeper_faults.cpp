#include "backends/coordination_fixture.h"
#include "real.h"

namespace ogham {
namespace {

struct ZooKeeperFaults : FaultTest {
  static std::unique_ptr<Coordination> open(const Section& where, Millis session_timeout = 30'000) {
    ZooKeeperOptions options = where.zookeeper();
    options.session_timeout = session_timeout;
    return open_zookeeper(options);
  }

  [[nodiscard]] static bool loses_touch(Coordination& board) {
    return eventually([&] {
      return testing::Matches(throws(ErrorKind::kUnavailable))([&] { board.list("f"); });
    });
  }

  std::unique_ptr<Coordination> other = open(section);
};

TEST_F(ZooKeeperFaults, EntriesAndEmptyFoldersGoWithTheirProcess) {
  Follower follower(*other, "f");
  for (const char* value : {"first", "after the folder was deleted"}) {
    auto process = open(section);
    process->put("f", "a", value);
    ASSERT_TRUE(follower.comes_to_see({{"a", value}}));
    process.reset();
    ASSERT_TRUE(follower.comes_to_see({}));
    ASSERT_TRUE(eventually([&] { return stagehand("has_node", section["root"]) == "false"; }));
  }
}

TEST_F(ZooKeeperFaults, AnExpiredSessionLosesEverythingAndRecoversIt) {
  const auto cut_off = open(section.through_link(), 2000);
  cut_off->put("f", "kept", "1");
  cut_off->put("f", "removed", "1");
  Follower follower(*cut_off, "f");
  auto first = std::make_unique<Candidate>(*cut_off);
  ASSERT_TRUE(first->comes_to_lead());
  const auto first_term = first->term();
  auto second = std::make_unique<Candidate>(*other);
  ASSERT_TRUE(follower.comes_to_see({{"kept", "1"}, {"removed", "1"}}));

  stagehand("silence_link");
  ASSERT_TRUE(second->comes_to_lead());
  EXPECT_FALSE(first->term());
  EXPECT_TRUE(loses_touch(*cut_off));
  EXPECT_TRUE(comes_to_hold(*other, "f", {}));
  cut_off->remove("f", "removed");
  cut_off->put("f", "added", "2");
  other->put("f", "missed", "3");

  stagehand("mend");
  EXPECT_TRUE(follower.comes_to_see({{"kept", "1"}, {"added", "2"}, {"missed", "3"}}));
  EXPECT_FALSE(first->term());
  second.reset();
  ASSERT_TRUE(first->comes_to_lead());
  EXPECT_NE(first->term(), first_term);
}

TEST_F(ZooKeeperFaults, RidesOutARestartOfTheServer) {
  other->put("f", "before", "1");
  Follower follower(*other, "f");
  Candidate candidate(*other);
  ASSERT_TRUE(candidate.comes_to_lead());
  const auto term = candidate.term();
  ASSERT_TRUE(follower.comes_to_see({{"before", "1"}}));
  const auto before = other->list("f").at("before");

  stagehand("kill");
  EXPECT_TRUE(loses_touch(*other));
  EXPECT_FALSE(candidate.term());
  const auto newcomer = open(section);
  newcomer->put("f", "during", "2");
  EXPECT_THAT([&] { newcomer->list("f"); }, throws(ErrorKind::kUnavailable, section["hosts"]));

  stagehand("mend");
  ASSERT_TRUE(follower.comes_to_see({{"before", "1"}, {"during", "2"}}));
  EXPECT_EQ(other->list("f").at("before"), before);
  ASSERT_TRUE(candidate.comes_to_lead());
  EXPECT_NE(candidate.term(), term);
}

TEST_F(ZooKeeperFaults, RecoversFromAServerThatHasLostItsData) {
  other = open(section, 2000);
  other->put("f", "a", "1");
  ASSERT_TRUE(comes_to_hold(*other, "f", {{"a", "1"}}));
  stagehand("lose_data");
  EXPECT_TRUE(comes_to_hold(*open(section), "f", {{"a", "1"}}));
}

TEST_F(ZooKeeperFaults, ACandidateWhoseReplyWasLostHoldsOnePlace) {
  const auto unlucky = open(section.through_link());
  stagehand("cut_link_after", "/offices/chief/");
  auto first = std::make_unique<Candidate>(*unlucky);
  ASSERT_TRUE(first->comes_to_lead());
  EXPECT_EQ(stagehand("cuts"), "1");
  Candidate second(*other);
  first.reset();
  EXPECT_TRUE(second.comes_to_lead());
}

TEST_F(ZooKeeperFaults, ARemovalHoldsAfterAPutWhoseReplyWasLost) {
  const auto unlucky = open(section.through_link());
  stagehand("cut_link_after", "the value");
  unlucky->put("f", "a", "the value");
  ASSERT_TRUE(comes_to_hold(*other, "f", {{"a", "the value"}}));
  unlucky->remove("f", "a");
  EXPECT_TRUE(comes_to_hold(*other, "f", {}));
  EXPECT_EQ(stagehand("cuts"), "1");
}

TEST_F(ZooKeeperFaults, AnEntryThatWasTakenOverIsLeftAloneUntilItGoes) {
  auto later = open(section);
  other->put("f", "a", "earlier");
  other->put("f", "b", "earlier");
  ASSERT_TRUE(comes_to_hold(*later, "f", {{"a", "earlier"}, {"b", "earlier"}}));
  later->put("f", "a", "later");
  later->put("f", "b", "later");
  ASSERT_TRUE(comes_to_hold(*other, "f", {{"a", "later"}, {"b", "later"}}));

  other->remove("f", "b");
  other->put("f", "c", "");
  ASSERT_TRUE(comes_to_hold(*other, "f", {{"a", "later"}, {"b", "later"}, {"c", ""}}));
  later.reset();
  EXPECT_TRUE(comes_to_hold(*other, "f", {{"a", "earlier"}, {"c", ""}}));
}

TEST_F(ZooKeeperFaults, ReadsOnlyWhatChanged) {
  const auto reader = open(section.through_link());
  Values values;
  for (int i = 0; i < 100; ++i) {
    other->put("f", std::to_string(i), values[std::to_string(i)] = numbered_bytes(100'000));
  }
  ASSERT_TRUE(comes_to_hold(*reader, "f", values));
  const std::int64_t received = std::stol(stagehand("bytes_received"));
  other->put("f", "7", values["7"] = "changed");
  other->put("f", "new", values["new"] = "added");
  ASSERT_TRUE(comes_to_hold(*reader, "f", values));
  EXPECT_LT(std::stol(stagehand("bytes_received")) - received, 100'000);
}

TEST_F(ZooKeeperFaults, RefusesWhatTheServerWould) {
  EXPECT_THAT([&] { other->put("f", "a", numbered_bytes(1 << 20)); },
              throws(ErrorKind::kResourceLimit));
  for (const char* root : {"", "/", "ogham", "/ogham/", "/a//b", "/a/.."}) {
    const ZooKeeperOptions options = {.hosts = {section["hosts"]}, .root = root};
    EXPECT_THAT([&] { open_zookeeper(options); }, throws(ErrorKind::kInvalidInput, "root"));
  }
  EXPECT_THAT([] { open_zookeeper({.hosts = {"127.0.0.1:x"}}); }, throws(ErrorKind::kInvalidInput));
}

}  // namespace
}  // namespace ogham
