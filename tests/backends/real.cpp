#include "real.h"

#include <cstdlib>

#include <boost/json.hpp>

#include "base/file.h"

namespace ogham {
namespace {

namespace json = boost::json;

std::string text_of(const json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : json::serialize(value);
}

File open_channel() {
  const char* descriptor = std::getenv("OGHAM_STAGEHAND");
  if (descriptor == nullptr) fail(ErrorKind::kInvalidInput, "Run this with ./dev test backends.");
  return {std::stoi(descriptor), "the stagehand's socket"};
}

}  // namespace

std::string stagehand(std::string_view method, std::string_view argument) {
  static File channel = open_channel();
  channel.write(json::serialize(json::array{method, argument}) + '\n');
  std::string line;
  for (char c = 0; channel.read(&c, 1) == 1 && c != '\n';) line += c;
  return text_of(json::parse(line));
}

std::string Section::operator[](std::string_view key) const {
  const json::value section = json::parse(json_);
  const json::value* value = section.as_object().if_contains(key);
  return value == nullptr ? "" : text_of(value->is_array() ? value->at(0) : *value);
}

ZooKeeperOptions Section::zookeeper() const {
  return {.hosts = {(*this)["hosts"]}, .root = (*this)["root"]};
}

DatabaseOptions Section::database() const {
  const Section& keys = *this;
  return {.host = keys["host"],
          .port = static_cast<std::uint16_t>(std::stoi(keys["port"])),
          .database = keys["database"],
          .user = keys["user"],
          .password = keys["password"]};
}

S3Options Section::s3() const {
  const Section& keys = *this;
  return {.bucket = keys["bucket"],
          .prefix = keys["prefix"],
          .region = keys["region"],
          .endpoint = keys["endpoint"],
          .access_key_id = keys["access_key_id"],
          .secret_access_key = keys["secret_access_key"]};
}

HdfsOptions Section::hdfs() const {
  return {.name_nodes = {(*this)["name_nodes"]}, .path = (*this)["path"], .user = (*this)["user"]};
}

MemcachedOptions Section::memcached() const {
  // A busy machine must not pass for an outage.
  return {.hosts = {(*this)["hosts"]}, .timeout = 10 * kMillisPerSecond};
}

std::unique_ptr<SqlConnection> Section::open_database(const DatabaseOptions& options) const {
  return (*this)["type"] == "mysql" ? open_mysql(options) : open_postgresql(options);
}

std::unique_ptr<DeepStorage> Section::open_storage() const {
  if ((*this)["type"] == "s3") return open_s3_storage(s3());
  if ((*this)["type"] == "hdfs") return open_hdfs_storage(hdfs());
  return open_folder_storage((*this)["path"], FolderTransfer::kCopy);
}

Opener<std::unique_ptr<SqlConnection>> new_database() {
  return [section = Section()] { return section.open_database(); };
}

Opener<std::shared_ptr<Coordination>> new_coordination() {
  return [section = Section()] { return std::shared_ptr(open_zookeeper(section.zookeeper())); };
}

Opener<std::unique_ptr<DeepStorage>> new_deep_storage() {
  return [section = Section()] { return section.open_storage(); };
}

std::unique_ptr<ResultCache> new_cache() {
  return open_memcached(Section().memcached());
}

}  // namespace ogham
