#pragma once

#include <string>
#include <string_view>

#include "backends/coordination/zookeeper.h"
#include "backends/metadata/database_servers.h"
#include "backends/storage/hdfs.h"
#include "backends/storage/s3.h"
#include "backends/under_test.h"

namespace ogham {

/// Calls a method of the Stagehand in stagehand.py, and returns its result: a text, or else JSON.
std::string stagehand(std::string_view method, std::string_view argument = "");

/// The settings of a new namespace in the service that pytest has started.
class Section {
 public:
  Section() : Section(stagehand("config")) {}

  /// The same namespace, through the link that the stagehand can cut.
  Section through_link() const { return Section(stagehand("through_link", json_)); }

  /// Empty if there is no such key. For a list, its first element.
  std::string operator[](std::string_view key) const;

  ZooKeeperOptions zookeeper() const;
  DatabaseOptions database() const;
  S3Options s3() const;
  HdfsOptions hdfs() const;
  MemcachedOptions memcached() const;

  std::unique_ptr<SqlConnection> open_database(const DatabaseOptions& options) const;
  std::unique_ptr<SqlConnection> open_database() const { return open_database(database()); }
  std::unique_ptr<DeepStorage> open_storage() const;

 private:
  explicit Section(std::string json) : json_(std::move(json)) {}

  std::string json_;
};

/// For tests that break the service or the link. Mends both afterwards.
struct FaultTest : testing::Test {
  ~FaultTest() override { stagehand("mend"); }

  Section section;
};

}  // namespace ogham
