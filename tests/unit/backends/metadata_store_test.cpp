#include "backends/metadata/metadata_store.h"

#include <gmock/gmock.h>

#include "backends/metadata/lookup_store.h"
#include "backends/metadata/used_segments.h"
#include "backends/storage/keys.h"
#include "backends/under_test.h"
#include "base/error.h"

namespace ogham {
namespace {

using testing::IsEmpty;

SegmentRecord segment(Millis version, std::uint32_t partition = 0) {
  const std::vector<Field> fields = {{"__time", kTimestampType}, {"名\"", kFloatType}};
  return {
      .id = {.datasource = "t", .interval = {-5, 5}, .version = version, .partition = partition},
      .file = StoredFile{.key = "key", .size_bytes = 3, .hash = ~std::uint64_t{1}},
      .fields = std::make_shared<const std::vector<Field>>(fields)};
}

struct Metadata : testing::Test {
  TaskRecord start(const std::string& id) {
    store.add_task(epoch, {.id = id, .type = "index", .datasource = "t"}, "{}");
    return store.start_task(epoch, id, "worker", "run");
  }

  ChangeId publish(const std::string& id, const std::vector<SegmentRecord>& segments) {
    return store.publish(epoch, id, segments, "{}").publication;
  }

  Opener<std::unique_ptr<SqlConnection>> open = new_database();
  MetadataStore store{open()};
  Epoch epoch = store.begin_epoch(Leader::kOverlord);
};

TEST_F(Metadata, KeepsSegmentsAndTombstones) {
  SegmentRecord tombstone = {.id = segment(2).id};
  start("a");
  const ChangeId publication = publish("a", {segment(1), tombstone});
  EXPECT_EQ(publish("a", {segment(1), tombstone}), publication);

  UsedSegments used;
  MetadataStore reopened(open());
  used.refresh(reopened);
  const UsedSegments::Segments& found = used.datasources().at("t");
  EXPECT_EQ(found.at(segment(1).id).file->hash, segment(1).file->hash);
  EXPECT_EQ(*found.at(segment(1).id).fields, *segment(1).fields);
  EXPECT_FALSE(found.at(tombstone.id).file);
}

TEST_F(Metadata, AnAppendStandsAloneIfItsCoreIsDroppedBeforeOrAfterIt) {
  const auto add = [&](std::uint32_t partition) {
    SegmentRecord record = segment(1, partition);
    record.core_partitions = 1;
    start(std::to_string(partition));
    publish(std::to_string(partition), {record});
  };
  add(0);
  add(1);
  EXPECT_EQ(store.used_segments("t").at(1).core_partitions, 1);
  store.retire(epoch, std::vector{segment(1).id});
  add(2);
  EXPECT_THAT(store.used_segments("t"),
              testing::AllOf(testing::SizeIs(2),
                             testing::Each(testing::Field(&SegmentRecord::core_partitions, 0))));
}

TEST_F(Metadata, PublishesAllOrNothing) {
  start("a");
  EXPECT_THAT([&] { publish("a", {segment(1), segment(2), segment(1)}); }, throws(ErrorKind::kIo));
  EXPECT_THAT(store.used_segments("t"), IsEmpty());
  store.fail_task(epoch, "a", "stopped");
  EXPECT_THAT([&] { publish("a", {segment(1)}); }, throws(ErrorKind::kConflict));
}

TEST_F(Metadata, WithdrawsAPublicationOnlyBeforeItIsDue) {
  start("a");
  publish("a", {segment(1)});
  EXPECT_TRUE(store.fail_task(epoch, "a", "stopped"));
  EXPECT_THAT(store.used_segments("t"), IsEmpty());
  EXPECT_EQ(store.next_partition(segment(1).id), 1);

  start("b");
  const ChangeId publication = publish("b", {segment(1, 1)});
  EXPECT_FALSE(store.due_since(publication));
  const ChangeId due = store.make_due(epoch, publication);
  EXPECT_EQ(store.due_since(publication), due);
  EXPECT_FALSE(store.fail_task(epoch, "b", "stopped"));
}

TEST_F(Metadata, KeepsPartitioningsExactly) {
  const std::vector<Field> dimensions = {{"a", kStringType}, {"b", kLongType}, {"c", kFloatType}};
  const PartitionKey lowest = {Value(), INT64_MIN, -std::numeric_limits<double>::infinity()};
  const std::vector<Partitioning> kinds = {
      {.dimensions = dimensions, .share = HashBucket{3, 4}, .multi_value = true},
      {.dimensions = dimensions, .share = KeyRange{lowest, {"\"名", INT64_MAX, double{0.1F}}}},
      {.dimensions = dimensions, .share = KeyRange{{"", Value(), 0.0}, {}}}};
  std::vector<SegmentRecord> segments;
  for (const Partitioning& kind : kinds) {
    segments.push_back(segment(1, segments.size()));
    segments.back().partitioning = std::make_shared<const Partitioning>(kind);
  }
  start("a");
  const std::vector<SegmentRecord> found = store.published_segments(publish("a", segments));
  for (std::size_t i = 0; i < kinds.size(); ++i) EXPECT_EQ(*found.at(i).partitioning, kinds[i]);
}

TEST_F(Metadata, SubtasksAreAddedOnceAndEndWithTheirParent) {
  start("a");
  for (const char* id : {"b", "b", "c", "d"}) {
    store.add_task(epoch, {.id = id, .type = "part", .datasource = "t", .parent = "a"}, "{}");
  }
  for (const char* id : {"b", "c"}) store.start_task(epoch, id, "worker", "run");
  store.finish_subtask(epoch, "b", "done");
  store.finish_subtask(epoch, "b", "again");
  store.fail_task(epoch, "a", "stopped");
  store.save_report(epoch, "b", "late");

  EXPECT_THAT(store.active_tasks(), IsEmpty());
  EXPECT_EQ(store.task("b").state, TaskState::kSucceeded);
  EXPECT_EQ(store.task_report("b"), "done");
  EXPECT_EQ(store.task("c").ended_at, store.last_task_end("worker"));
  EXPECT_THAT([&] { store.finish_subtask(epoch, "c", ""); }, throws(ErrorKind::kConflict));
  EXPECT_THAT([&] { store.add_task(epoch, {.id = "e", .parent = "a"}, "{}"); },
              throws(ErrorKind::kConflict));
}

TEST_F(Metadata, VersionsRiseWhenTheClockStepsBack) {
  const Millis future = current_time() + kMillisPerDay;
  start("a");
  publish("a", {segment(future)});
  EXPECT_GT(start("b").version, future);
}

TEST_F(Metadata, ADeposedLeaderChangesNothing) {
  start("a");
  store.begin_epoch(Leader::kOverlord);
  EXPECT_THAT([&] { publish("a", {segment(1)}); }, throws(ErrorKind::kConflict));
}

TEST_F(Metadata, RefusesANewerSchema) {
  open()->run("INSERT INTO ogham_schema (version) VALUES (1000)");
  EXPECT_THAT([&] { MetadataStore{open()}; }, throws(ErrorKind::kUnsupported));
}

TEST(StorageKeys, NamesStayWithinOneShortPart) {
  EXPECT_EQ(path_part("../a b%"), "%2E.%2Fa%20b%25");
  const std::string name(300, 'x');
  EXPECT_LT(path_part(name).size(), 255);
  EXPECT_NE(path_part(name), path_part(name + "y"));
}

TEST_F(Metadata, KeepsLookupsAndGivesOnlyTheSpecsThatChanged) {
  LookupStore lookups(store);
  const auto lookup = [](const char* tier, const char* name, const std::string& version) {
    return LookupRecord{.tier = tier, .name = name, .version = version, .spec_json = "é" + version};
  };
  const LookupRevision first =
      lookups.save(epoch, std::vector{lookup("t", "a", ""), lookup("t", "A", "2")});
  EXPECT_THROW(lookups.save(epoch, std::vector{lookup("t", "a", "1"), lookup("t", "A", "10")}),
               Error);
  EXPECT_EQ(lookups.find("t", "a")->spec_json, "é");
  const LookupRevision second = lookups.save(epoch, std::vector{lookup("u", "a", "1")});

  const auto has_spec = [](const char* json) {
    return testing::Field(&LookupRecord::spec_json, json);
  };
  EXPECT_THAT(lookups.list(first).lookups,
              testing::ElementsAre(has_spec(""), has_spec(""), has_spec("é1")));
  EXPECT_GT(lookups.remove(epoch, "t", "a"), second);
  EXPECT_FALSE(lookups.remove(epoch, "t", "a"));
  const std::optional<LookupRevision> last = lookups.remove(epoch, "u", {});
  EXPECT_EQ(lookups.list().latest, last);
  EXPECT_THAT(lookups.list(0).lookups, testing::ElementsAre(has_spec("é2")));
}

}  // namespace
}  // namespace ogham
