#include <gmock/gmock.h>

#include "backends/storage/local_files.h"
#include "roles/coordinator/plan.h"
#include "roles/historical/historical.h"
#include "roles/overlord/schedule.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

struct CoordinatorPlans : testing::Test {
  /// The version doubles as the publication.
  SegmentId publish(Millis day, Millis version, bool due = false) {
    SegmentId id = {.datasource = "t", .interval = {day, day + 1}, .version = version};
    used["t"][id] = {
        .id = id, .core_partitions = 1, .file = StoredFile(), .due = due, .publication = version};
    return id;
  }

  CoordinatorPlan plan() const { return plan_round({used, {historical}, droppable}); }

  UsedSegments::Datasources used;
  HistoricalState historical;
  std::set<SegmentId> droppable;
};

TEST_F(CoordinatorPlans, LoadOnlyWhatIsNotServedQueuedOrFailing) {
  historical = {.served = {publish(0, 1)}, .queued = {publish(1, 1)}, .failed = {publish(2, 1)}};
  const SegmentId missing = publish(3, 1);
  ASSERT_THAT(plan().orders, SizeIs(1));
  EXPECT_EQ(plan().orders[0].order.segment, missing);
}

TEST_F(CoordinatorPlans, KeepAQueueBounded) {
  for (Millis day = 0; day < 600; ++day) publish(day, 1);
  EXPECT_THAT(plan().orders, SizeIs(kLoadQueueMax));
}

TEST_F(CoordinatorPlans, ReplaceOnlyOnceTheWholePublicationIsLoaded) {
  const SegmentId old = publish(0, 1, true);
  historical.served = {old, publish(0, 2)};
  const SegmentId late = publish(1, 2);
  EXPECT_THAT(plan().loaded_publications, IsEmpty());
  historical.served.insert(late);
  EXPECT_THAT(plan().loaded_publications, ElementsAre(2));
  EXPECT_THAT(plan().overshadowed, IsEmpty());

  publish(0, 2, true);
  EXPECT_THAT(plan().overshadowed, ElementsAre(ElementsAre(old)));
  used["t"].erase(old);
  EXPECT_THAT(plan().orders, IsEmpty());
  droppable = {old};
  ASSERT_THAT(plan().orders, SizeIs(1));
  EXPECT_FALSE(plan().orders[0].order.file);
}

TEST(Locks, ConflictWhereTasksCouldShareAChunk) {
  const TaskSummary days = {.datasource = "t", .intervals = {{0, 1}, {4, 5}}};
  EXPECT_FALSE(locks_conflict(days, {.datasource = "t", .intervals = {{1, 4}, {5, 6}}}));
  EXPECT_TRUE(locks_conflict(days, {.datasource = "t", .intervals = {{1, 2}, {3, 9}}}));
  EXPECT_TRUE(locks_conflict(days, {.datasource = "t"}));
  EXPECT_FALSE(locks_conflict(days, {.datasource = "u"}));
  EXPECT_TRUE(locks_conflict({.datasource = "t", .append = true, .intervals = {{0, 1}}},
                             {.datasource = "t", .append = true, .intervals = {{2, 3}}}));
}

TEST(Locks, ATaskPassesOnlyThoseItDoesNotConflictWith) {
  const std::vector<ActiveTask> tasks = {
      {{.state = TaskState::kRunning, .worker = "w"}, {.datasource = "t", .intervals = {{0, 1}}}},
      {{}, {.datasource = "t"}},
      {{}, {.datasource = "t", .intervals = {{5, 6}}}},
      {{}, {.datasource = "u"}},
      {{}, {.datasource = "v"}}};
  EXPECT_THAT(plan_starts(tasks, {{"w", 2}}), ElementsAre(TaskStart{3, "w"}));
}

TEST(Historicals, RefuseASegmentThatTheyHaveNoRoomToMap) {
  const ScratchFolder folder(testing::TempDir());
  const auto storage = open_folder_storage(folder.path() + "/deep");
  const auto coordination = make_in_process_coordination();
  const Notices notices(*coordination);
  MemoryBudget memory(1 << 20, "memory");
  const SegmentId id = {.datasource = "t", .interval = {0, 1}};
  notices.load_queue("h").put(id.to_string(), {.segment = id, .file = StoredFile{.key = "a"}});

  const Historical full("h", {folder.path() + "/cache", *storage}, notices, memory, 0);
  ASSERT_THAT(notices.load_failures().list(), SizeIs(1));
  EXPECT_THAT(notices.load_failures().list()[0].reason, testing::HasSubstr("vm.max_map_count"));
}

}  // namespace
}  // namespace ogham
