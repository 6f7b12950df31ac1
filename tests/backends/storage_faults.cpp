#include <filesystem>
#include <set>

#include "backends/storage_fixture.h"
#include "base/worker_pool.h"
#include "real.h"

namespace ogham {
namespace {

using testing::ElementsAre;

struct StorageFaults : FaultTest {
  StorageFaults() { put_bytes(*storage, "a/b", "stored"); }

  /// Tries every kind of call, at once because each may wait.
  static void expect_all_to_throw(DeepStorage& broken, ErrorKind kind) {
    const std::string path = new_path();
    const std::vector<std::function<void()>> calls = {
        [&] { broken.fetch("a/b", path); }, [&] { put_bytes(broken, "a/c", "x"); },
        [&] { broken.list("a"); }, [&] { broken.remove("a/d"); }};
    WorkerPool(calls.size()).run(calls.size(), [&](std::size_t index, std::size_t /*worker*/) {
      EXPECT_THAT(calls[index], throws(kind)) << index;
    });
    EXPECT_FALSE(std::filesystem::exists(path));
  }

  std::unique_ptr<DeepStorage> storage = section.open_storage();
};

TEST_F(StorageFaults, AnOutageIsUnavailableAndLosesNothing) {
  stagehand("kill");
  expect_all_to_throw(*storage, ErrorKind::kUnavailable);
  stagehand("mend");
  EXPECT_TRUE(eventually([&] { return fetch_bytes(*storage, "a/b") == "stored"; }));
}

TEST_F(StorageFaults, DamageToALocalFileLeavesTheStoredOneWhole) {
  const std::string source = new_path();
  const std::string copy = new_path();
  File::create(source).write("whole");
  storage->put("a/c", source);
  storage->fetch("a/c", copy);
  File::create(source).write("damaged");
  File::create(copy).write("damaged");
  EXPECT_EQ(fetch_bytes(*storage, "a/c"), "whole");
}

using StorageServerFaults = StorageFaults;

TEST_F(StorageServerFaults, APausedServerHangsNobody) {
  stagehand("pause");
  expect_all_to_throw(*storage, ErrorKind::kUnavailable);
}

using S3Faults = StorageFaults;

TEST_F(S3Faults, ListsMoreThanAPage) {
  const std::string path = new_path();
  File::create(path).write("x");
  WorkerPool(8).run(1001, [&](std::size_t index, std::size_t /*worker*/) {
    storage->put("many/" + std::to_string(index), path);
  });
  const std::vector<std::string> keys = keys_in(*storage, "many");
  EXPECT_EQ(keys.size(), 1001);
  EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), 1001);
}

TEST_F(S3Faults, ARefusalOrAMissingBucketIsNeitherAbsenceNorAnOutage) {
  S3Options options = section.s3();
  options.secret_access_key = "wrong";
  expect_all_to_throw(*open_s3_storage(options), ErrorKind::kIo);
  options = section.s3();
  options.bucket = "missing";
  expect_all_to_throw(*open_s3_storage(options), ErrorKind::kIo);
}

TEST_F(S3Faults, SurvivesLostRepliesAndABrokenDownload) {
  const auto unlucky = section.through_link().open_storage();
  const std::string bytes = numbered_bytes(17 << 20);
  stagehand("cut_link_after", "<CompleteMultipartUpload");
  put_bytes(*unlucky, "large", bytes);
  stagehand("cut_link_amid", "16001");
  EXPECT_TRUE(fetch_bytes(*unlucky, "large") == bytes);
  EXPECT_EQ(stagehand("cuts"), "2");
}

using HdfsFaults = StorageFaults;

TEST_F(HdfsFaults, SurvivesARenameWhoseReplyIsLost) {
  stagehand("cut_link_after", "op=RENAME");
  put_bytes(*section.through_link().open_storage(), "a/c", "renamed");
  EXPECT_EQ(stagehand("cuts"), "1");
  EXPECT_EQ(fetch_bytes(*storage, "a/c"), "renamed");
}

TEST_F(HdfsFaults, NoticesWhenTheKeyIsTakenBySomethingElse) {
  EXPECT_THAT([&] { put_bytes(*storage, "a/b", "longer than before"); }, throws(ErrorKind::kIo));
  EXPECT_THAT([&] { put_bytes(*storage, "a", ""); }, throws(ErrorKind::kIo));
  EXPECT_EQ(fetch_bytes(*storage, "a/b"), "stored");
}

TEST_F(HdfsFaults, FollowsARedirectOnlyToAnAllowedHost) {
  HdfsOptions options = section.hdfs();
  std::string& name_node = options.name_nodes[0];
  name_node = "http://localhost" + name_node.substr(name_node.rfind(':'));
  const auto wary = open_hdfs_storage(options);
  EXPECT_THAT([&] { fetch_bytes(*wary, "a/b"); }, throws(ErrorKind::kIo, "data_nodes"));
  EXPECT_THAT([&] { put_bytes(*wary, "a/c", "x"); }, throws(ErrorKind::kIo, "data_nodes"));
  options.data_nodes = {"127.0.0.1"};
  EXPECT_EQ(fetch_bytes(*open_hdfs_storage(options), "a/b"), "stored");
}

TEST_F(HdfsFaults, PassesOverNameNodesThatAreDownOrOnStandby) {
  HdfsOptions options = section.hdfs();
  options.name_nodes = {stagehand("dead_address"), stagehand("standby_name_node")};
  EXPECT_THAT([&] { open_hdfs_storage(options)->list("a"); },
              throws(ErrorKind::kUnavailable, "standby"));
  options.name_nodes.push_back(section["name_nodes"]);
  put_bytes(*open_hdfs_storage(options), "a/c", "x");
  EXPECT_EQ(fetch_bytes(*open_hdfs_storage(options), "a/c"), "x");
}

TEST_F(HdfsFaults, ARefusalIsNoOutage) {
  HdfsOptions options = section.hdfs();
  options.user = "stranger";
  EXPECT_THAT([&] { put_bytes(*open_hdfs_storage(options), "a/c", "x"); },
              throws(ErrorKind::kIo, "Permission denied"));
}

TEST_F(HdfsFaults, ADeadDataNodeIsAnOutageAndLeavesNoHalfFile) {
  stagehand("kill", "data-node");
  EXPECT_THAT([&] { fetch_bytes(*storage, "a/b"); }, throws(ErrorKind::kUnavailable));
  EXPECT_THAT([&] { put_bytes(*storage, "a/c", "x"); }, throws(ErrorKind::kUnavailable));
  EXPECT_THAT(keys_in(*storage, ""), ElementsAre("a/b"));
}

}  // namespace
}  // namespace ogham
