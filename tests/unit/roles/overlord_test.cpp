#include "roles/overlord/overlord.h"

#include <atomic>
#include <thread>

#include <gmock/gmock.h>

#include "backends/storage/local_files.h"
#include "roles/middle_manager/middle_manager.h"

namespace ogham {
namespace {

using testing::SizeIs;

constexpr std::string_view kTask = R"({"type": "index", "id": "a", "spec": {
  "dataSchema": {"dataSource": "t", "timestampSpec": {}},
  "ioConfig": {"inputSource": {"type": "inline", "data": ""}, "inputFormat": {"type": "json"}}}})";

auto throws_kind(ErrorKind kind) {
  return testing::Throws<Error>(testing::Property(&Error::kind, kind));
}

void wait_until(const std::function<bool()>& condition) {
  for (const Stopwatch waiting; !condition();
       std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    ASSERT_LT(waiting.millis(), 2 * kMillisPerMinute) << "gave up waiting";
  }
}

/// A real database, whose connection can be cut just after a commit.
class CutConnection final : public SqlConnection {
 public:
  CutConnection(const std::string& path, std::atomic<std::thread::id>& victim)
      : inner_(open_sqlite(path)), victim_(victim) {}

  SqlDialect dialect() const override { return inner_->dialect(); }

  void transact(Access access, const std::function<void()>& body) override {
    inner_->transact(access, body);
    if (access == Access::kRead || victim_ != std::this_thread::get_id()) return;
    victim_ = std::thread::id();
    fail(ErrorKind::kUnavailable, "The connection was cut.");
  }

  void run(const std::string& sql, std::initializer_list<SqlValue> values,
           const RowHandler& on_row) override {
    inner_->run(sql, values, on_row);
  }

 private:
  std::unique_ptr<SqlConnection> inner_;
  std::atomic<std::thread::id>& victim_;
};

/// Runs until it is cancelled.
class IdlePeon final : public RunningTask {
 public:
  void cancel() override { cancelled_ = true; }
  bool has_exited() const override { return cancelled_; }
  std::string error() const override { return "cancelled"; }
  std::string report_json() const override { return "{}"; }

 private:
  std::atomic<bool> cancelled_ = false;
};

struct Overlords : testing::Test {
  std::unique_ptr<Overlord> elect() {
    return std::make_unique<Overlord>(store.begin_epoch(Leader::kOverlord), store, notices, janitor,
                                      OverlordOptions{.worker_grace = kMillisPerHour});
  }

  void cut_next_commit() { victim = std::this_thread::get_id(); }

  void wait_for_tasks(const std::vector<std::string>& ids) const {
    wait_until([&] { return worker.running_tasks() == ids; });
  }

  static TaskAction publication() {
    const SegmentRecord tombstone = {.id = {.datasource = "t", .interval = {0, 1}}};
    return {.task_id = "a", .request = PublishSegments{.segments = {tombstone}}};
  }

  ScratchFolder folder{testing::TempDir()};
  std::atomic<std::thread::id> victim;
  MetadataStore store{std::make_unique<CutConnection>(folder.path() + "/metadata", victim)};
  std::unique_ptr<DeepStorage> storage = open_folder_storage(folder.path() + "/deep");
  Uploads uploads{*storage, folder.path()};
  Janitor janitor{store, *storage, uploads, folder.path()};
  std::unique_ptr<Coordination> coordination = make_in_process_coordination();
  Notices notices{*coordination};
  std::atomic<int> launches = 0;
  MiddleManager worker{{.address = "w:1",
                        .slots = 9,
                        .scratch_folder = folder.path(),
                        .log_folder = folder.path() + "/logs"},
                       notices,
                       *storage,
                       [this](const TaskPlace&, const std::function<void()>&) {
                         ++launches;
                         return std::make_unique<IdlePeon>();
                       }};
};

TEST_F(Overlords, RunATaskWhoseSubmissionWasCutAfterItsCommit) {
  const auto overlord = elect();
  cut_next_commit();
  EXPECT_THAT([&] { overlord->submit(kTask); }, throws_kind(ErrorKind::kUnavailable));
  wait_for_tasks({"a"});
  EXPECT_THAT([&] { overlord->submit(kTask); }, throws_kind(ErrorKind::kConflict));
}

TEST_F(Overlords, PublishOnceThoughTheCommitWasCutAndTheTaskGaveUp) {
  const auto overlord = elect();
  overlord->submit(kTask);
  wait_for_tasks({"a"});
  cut_next_commit();
  EXPECT_THAT([&] { overlord->perform(publication()); }, throws_kind(ErrorKind::kUnavailable));
  overlord->perform(publication());
  const TaskActionReply verdict = overlord->perform({.task_id = "a", .request = GiveUp()});
  EXPECT_EQ(std::get<TaskRecord>(verdict).state, TaskState::kPublished);
  EXPECT_THAT(store.used_segments("t"), SizeIs(1));
}

TEST_F(Overlords, SendPeonsOnToTheirSuccessor) {
  const auto deposed = elect();
  const auto leader = elect();
  leader->submit(kTask);
  wait_for_tasks({"a"});
  for (const TaskAction& action :
       {publication(), TaskAction{"a", FetchSpec()}, TaskAction{"a", GiveUp()}}) {
    EXPECT_THAT([&] { deposed->perform(action); }, throws_kind(ErrorKind::kUnavailable));
  }
  EXPECT_THAT([&] { deposed->shut_down("a"); }, throws_kind(ErrorKind::kUnavailable));

  leader->shut_down("a");
  EXPECT_THAT([&] { leader->perform(publication()); }, throws_kind(ErrorKind::kConflict));
}

TEST_F(Overlords, AdoptATaskThatRanOnWithoutAny) {
  auto first = elect();
  first->submit(kTask);
  wait_for_tasks({"a"});
  first.reset();
  EXPECT_THAT(task_queues(notices, "w:1").list(), SizeIs(0));

  const auto second = elect();
  second->perform({.task_id = "a", .request = StartSubtask{.id = "b", .type = "part"}});
  wait_for_tasks({"a", "b"});
  EXPECT_EQ(launches, 2);
  second->shut_down("a");
  wait_for_tasks({});
}

TEST_F(Overlords, CannotCommandAWorkerThatHasSeenALaterEpoch) {
  const std::string run = worker_notices(notices).list().at(0).run;
  const NoticeFolder<TaskQueue> queues = task_queues(notices, "w:1");
  queues.put("new", {.epoch = 2, .revision = 1, .run = run, .task_ids = {"a"}});
  wait_for_tasks({"a"});
  queues.put("old", {.epoch = 1, .revision = 9, .run = run, .task_ids = {"stale"}});
  queues.remove("new");
  queues.put("new", {.epoch = 2, .revision = 2, .run = run, .task_ids = {"a", "b"}});
  wait_for_tasks({"a", "b"});
  EXPECT_EQ(launches, 2);
}

}  // namespace
}  // namespace ogham
