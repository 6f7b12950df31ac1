#include <filesystem>

#include "backends/storage/keys.h"
#include "backends/storage/web_hdfs.h"
#include "backends/storage_fixture.h"
#include "base/worker_pool.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAreArray;

struct StorageContract : testing::Test {
  Opener<std::unique_ptr<DeepStorage>> open = new_deep_storage();
  std::unique_ptr<DeepStorage> storage = open();
};

TEST_F(StorageContract, AnotherProcessFetchesTheSameBytes) {
  constexpr std::size_t kPart = std::size_t{16} << 20;  // Of S3, and a block of the tests' HDFS.
  for (const std::size_t size : {std::size_t{0}, std::size_t{1}, kPart, (2 * kPart) + 1}) {
    const std::string key = "sizes/" + std::to_string(size);
    const std::string bytes = numbered_bytes(size);
    put_bytes(*storage, key, bytes);
    EXPECT_TRUE(fetch_bytes(*open(), key) == bytes) << size;
  }
}

TEST_F(StorageContract, TakesTheKeyOfAnyDatasource) {
  std::vector<std::string> keys;
  for (const std::string& name : {every_byte(), {"a+b c%20&d=?#"}, {".."}, {""}, {"名"}}) {
    keys.push_back(segment_key({.datasource = name, .interval = kEternity, .version = 1}, "x"));
    put_bytes(*storage, keys.back(), name);
    EXPECT_EQ(fetch_bytes(*storage, keys.back()), name);
  }
  EXPECT_THAT(keys_in(*storage, "segments"), UnorderedElementsAreArray(keys));
  for (const std::string& key : keys) storage->remove(key);
  EXPECT_THAT(keys_in(*storage, "segments"), IsEmpty());
}

TEST_F(StorageContract, AnUnknownKeyIsNotFoundAndLeavesNoFile) {
  put_bytes(*storage, "a/removed", "1");
  storage->remove("a/removed");
  for (const char* key : {"a/removed", "b/never"}) {
    const std::string path = new_path();
    EXPECT_THAT([&] { storage->fetch(key, path); }, throws(ErrorKind::kNotFound, key));
    EXPECT_FALSE(std::filesystem::exists(path));
    storage->remove(key);
  }
}

TEST_F(StorageContract, ALocalFailureIsNeitherAnOutageNorAnUnknownKey) {
  put_bytes(*storage, "a/b", "1");
  EXPECT_THAT([&] { storage->fetch("a/b", new_path() + "/c"); }, throws(ErrorKind::kIo));
  EXPECT_THAT([&] { storage->put("a/c", new_path()); }, throws(ErrorKind::kIo));
  EXPECT_THAT(keys_in(*storage, ""), ElementsAre("a/b"));
}

TEST_F(StorageContract, APutCanBeRepeated) {
  const std::string path = new_path();
  File::create(path).write("same");
  storage->put("a/b", path);
  storage->put("a/b", path);
  EXPECT_EQ(fetch_bytes(*storage, "a/b"), "same");
  EXPECT_THAT(keys_in(*storage, ""), ElementsAre("a/b"));
}

TEST_F(StorageContract, ListsAllBeneathAFolderAndNothingBeside) {
  EXPECT_THAT(keys_in(*storage, "a"), IsEmpty());
  std::vector<std::string> keys = {"a/deep/er/file"};
  for (int i = 0; i < 25; ++i) keys.push_back("a/%20" + std::to_string(i));
  WorkerPool(4).run(keys.size(), [&](std::size_t index, std::size_t /*worker*/) {
    put_bytes(*storage, keys[index], "x");
  });
  put_bytes(*storage, "ab/c", "x");
  EXPECT_THAT(keys_in(*storage, "a"), UnorderedElementsAreArray(keys));
  EXPECT_NEAR(storage->list("ab").at(0).modified, current_time(), kMillisPerHour);
}

TEST(FolderStorage, RemovesEmptyFoldersWithoutFailingAPut) {
  const std::string root = new_path();
  const std::unique_ptr<DeepStorage> storage = open_folder_storage(root);
  const std::string file = new_path();
  File::create(file).write("bytes");
  WorkerPool(2).run(400, [&](std::size_t index, std::size_t /*worker*/) {
    const std::string key = "top/chunk/version/" + std::to_string(index);
    storage->put(key, file);
    storage->remove(key);
  });
  EXPECT_THAT(list_folder(root + "/top"), IsEmpty());
}

TEST(HdfsRedirects, LeadOnlyToConfiguredHosts) {
  const HdfsOptions options = {.name_nodes = {"http://nn.example:9870"},
                               .data_nodes = {"dn.example", "*.dc1.example"}};
  for (const char* url :
       {"http://nn.example:9864/a?b", "https://DN.example/", "http://a.b.dc1.example:1/"}) {
    EXPECT_TRUE(is_allowed_redirect(options, url)) << url;
  }
  for (const char* url : {"", "/a", "http://other.example/", "http://xdc1.example/",
                          "http://dc1.example/", "http://dn.example.other.example/",
                          "http://dn.example@other.example/", "ftp://dn.example/"}) {
    EXPECT_FALSE(is_allowed_redirect(options, url)) << url;
  }
  EXPECT_FALSE(is_allowed_redirect({.name_nodes = {"https://nn.example"}}, "http://nn.example/"));
}

}  // namespace
}  // namespace ogham
