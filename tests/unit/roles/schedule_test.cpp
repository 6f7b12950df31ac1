#include "roles/overlord/schedule.h"

#include <gmock/gmock.h>

namespace ogham {
namespace {

using testing::ElementsAre;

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
  EXPECT_THAT(plan_starts(tasks, {{"w", 2, ""}}), ElementsAre(TaskStart{3, "w"}));
}

}  // namespace
}  // namespace ogham
