#include "roles/overlord/schedule.h"

#include <gmock/gmock.h>

#include "roles/overlord/allocation.h"
#include "roles/overlord/losses.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using enum TaskState;

TEST(Locks, ConflictWhereTasksCouldShareAChunk) {
  constexpr Lock::Mode kAppend = Lock::Mode::kAppend;
  const Lock days = {.datasource = "t", .intervals = {{0, 1}, {4, 5}}};
  EXPECT_FALSE(locks_conflict(days, {.datasource = "t", .intervals = {{1, 4}, {5, 6}}}));
  EXPECT_TRUE(locks_conflict(days, {.datasource = "t", .intervals = {{1, 2}, {3, 9}}}));
  EXPECT_TRUE(locks_conflict(days, {.datasource = "t"}));
  EXPECT_FALSE(locks_conflict(days, {.datasource = "u"}));
  EXPECT_TRUE(locks_conflict({.datasource = "t", .mode = kAppend, .intervals = {{0, 1}}},
                             {.datasource = "t", .mode = kAppend, .intervals = {{2, 3}}}));
}

struct Scheduling : testing::Test {
  /// Its id is its position. Unless it waits, it is on the first worker.
  ActiveTask& add(TaskState state, Lock lock) {
    TaskRecord record = {
        .id = std::to_string(tasks.size()), .state = state, .created_at = std::ssize(tasks)};
    if (state != kWaiting) {
      record.worker = "a";
      record.worker_run = "a1";
    }
    return tasks.emplace_back(record, std::move(lock));
  }

  std::vector<ActiveTask> tasks;
  std::vector<WorkerNotice> workers = {{.address = "a", .run = "a1", .slots = 2}};
};

TEST_F(Scheduling, KafkaTasksHaveTheirOwnSlotsAndNoLockAndReplicasKeepApart) {
  workers = {{.address = "a", .run = "a1", .slots = 1, .stream_slots = 3},
             {.address = "b", .run = "b1", .stream_slots = 1}};
  add(kRunning, {.datasource = "t"}).lane = {.name = "x"};
  for (int replica = 0; replica < 4; ++replica) {
    add(kWaiting, {.datasource = "t"}).lane = {.name = "x"};
  }
  add(kWaiting, {.datasource = "t"});
  EXPECT_THAT(plan_starts(tasks, workers),
              ElementsAre(TaskStart{1, 1}, TaskStart{2, 0}, TaskStart{3, 0}, TaskStart{5, 0}));
}

TEST_F(Scheduling, ATaskPassesOnlyThoseItDoesNotConflictWith) {
  add(kRunning, {.datasource = "t", .intervals = {{0, 1}}});
  add(kWaiting, {.datasource = "t"});
  add(kWaiting, {.datasource = "t", .intervals = {{5, 6}}});
  add(kWaiting, {.datasource = "u"});
  add(kWaiting, {.datasource = "v"});
  EXPECT_THAT(plan_starts(tasks, workers), ElementsAre(TaskStart{3, 0}));
  EXPECT_THAT(plan_revocations(tasks), IsEmpty());
}

TEST_F(Scheduling, AHigherPriorityGoesFirstForLocksAndSlots) {
  add(kWaiting, {.datasource = "t", .priority = 50});
  add(kWaiting, {.datasource = "u", .priority = 50});
  add(kWaiting, {.datasource = "t", .priority = 75});
  add(kWaiting, {.datasource = "v", .priority = 60});
  EXPECT_THAT(plan_starts(tasks, workers), ElementsAre(TaskStart{2, 0}, TaskStart{3, 0}));
  EXPECT_THAT(plan_revocations(tasks), IsEmpty());
}

TEST_F(Scheduling, LocksAreRevokedOnlyWhenThatClearsTheWay) {
  add(kRunning, {.datasource = "t", .intervals = {{0, 1}}, .priority = 25});
  add(kPublished, {.datasource = "t", .intervals = {{1, 2}}, .priority = 25});
  add(kRunning, {.datasource = "t", .intervals = {{8, 9}}, .priority = 25});
  add(kWaiting, {.datasource = "t", .intervals = {{0, 2}}, .priority = 50});
  EXPECT_THAT(plan_revocations(tasks), IsEmpty());
  tasks[1].record.state = kRunning;
  EXPECT_THAT(plan_revocations(tasks), ElementsAre(Revocation{0, 3}, Revocation{1, 3}));
  tasks[1].lock.priority = 50;
  EXPECT_THAT(plan_revocations(tasks), IsEmpty());
}

TEST_F(Scheduling, ASupervisorLeavesTheOnlySlotToItsSubtasks) {
  workers[0].slots = 1;
  add(kRunning, {.datasource = "t"}).supervises = true;
  add(kWaiting, {.datasource = "u"}).supervises = true;
  add(kWaiting, {.datasource = "t"});
  add(kWaiting, {.datasource = "t"}).record.parent = "0";
  add(kWaiting, {.datasource = "t"}).record.parent = "0";
  EXPECT_THAT(plan_starts(tasks, workers), ElementsAre(TaskStart{3, 0}));
}

TEST_F(Scheduling, TasksSpreadOverTheWorkersThatAreEnabled) {
  workers.push_back({.address = "b", .run = "b1", .slots = 9, .enabled = false});
  workers.push_back({.address = "c", .run = "c1", .slots = 2});
  for (const char* datasource : {"t", "u", "v"}) add(kWaiting, {.datasource = datasource});
  EXPECT_THAT(plan_starts(tasks, workers),
              ElementsAre(TaskStart{0, 0}, TaskStart{1, 2}, TaskStart{2, 0}));
}

TEST_F(Scheduling, AMissingWorkerGetsItsGraceEachTime) {
  add(kRunning, {});
  add(kPublished, {});
  LossDetector losses(10);
  EXPECT_THAT(losses.find(tasks, {}, 100), IsEmpty());
  EXPECT_EQ(losses.next_deadline(), 110);
  EXPECT_THAT(losses.find(tasks, workers, 109), IsEmpty());
  EXPECT_EQ(losses.next_deadline(), std::nullopt);
  EXPECT_THAT(losses.find(tasks, {}, 115), IsEmpty());
  losses.start_afresh();
  EXPECT_THAT(losses.find(tasks, {}, 125), IsEmpty());
  EXPECT_THAT(losses.find(tasks, {}, 135), ElementsAre(Field(&LostTask::id, "0")));
}

TEST_F(Scheduling, AnExitOrARestartLosesATaskAtOnce) {
  add(kRunning, {});
  add(kRunning, {});
  LossDetector losses(10);
  workers[0].exits = {{.task_id = "1", .error = "crashed"}};
  EXPECT_THAT(losses.find(tasks, workers, 0), ElementsAre(Field(&LostTask::error, "crashed")));
  workers[0] = {.address = "a", .run = "a2"};
  EXPECT_EQ(losses.find(tasks, workers, 0).size(), 2);
}

TEST(Allocation, NumbersEachChunksPartitionsWithoutHoles) {
  std::vector<SegmentRecord> segments;
  for (const Millis day : {0, 1, 0, 0}) {
    segments.push_back({.id = {.interval = {day, day + 1}, .partition = 7}, .core_partitions = 5});
  }
  const auto numbers = [&](Lock::Mode mode) {
    number_partitions(segments, mode, [](const SegmentId& id) { return 10 + id.interval.start; });
    std::vector<std::pair<int, int>> found;
    found.reserve(segments.size());
    for (const SegmentRecord& segment : segments) {
      found.emplace_back(segment.id.partition, segment.core_partitions);
    }
    return found;
  };
  using Numbers = std::vector<std::pair<int, int>>;
  EXPECT_EQ(numbers(Lock::Mode::kAppend), (Numbers{{10, 5}, {11, 5}, {11, 5}, {12, 5}}));
  EXPECT_EQ(numbers(Lock::Mode::kReplace), (Numbers{{0, 3}, {0, 1}, {1, 3}, {2, 3}}));
}

}  // namespace
}  // namespace ogham
