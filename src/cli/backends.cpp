#include "cli/backends.h"

#include "backends/storage/local_files.h"
#include "base/error.h"

namespace ogham {

File lock_data_dir(const std::string& folder) {
  make_private_folder(folder);
  File lock = File::create(folder + "/ogham.lock");
  if (lock.try_lock()) return lock;
  fail(ErrorKind::kConflict,
       "Another Ogham server is using {}. Stop it, or choose another folder with --data-dir.",
       folder);
}

std::unique_ptr<Coordination> open_coordination(const Config& config) {
  if (config.is_cluster()) return open_zookeeper(config.coordination.zookeeper);
  return make_in_process_coordination();
}

std::unique_ptr<SqlConnection> open_database(const Config& config) {
  const auto& [type, path, database] = config.metadata;
  if (type == "postgresql") return open_postgresql(database);
  if (type == "mysql") return open_mysql(database);
  return open_sqlite(path);
}

std::unique_ptr<DeepStorage> open_deep_storage(const Config& config) {
  const auto& [type, path, s3, hdfs] = config.deep_storage;
  if (type == "s3") return open_s3_storage(s3);
  if (type == "hdfs") return open_hdfs_storage(hdfs);
  return open_folder_storage(path,
                             config.is_cluster() ? FolderTransfer::kCopy : FolderTransfer::kLink);
}

std::unique_ptr<DeepStorage> reopen_deep_storage(const Config& config) {
  if (config.deep_storage.type == "folder") return reopen_folder_storage(config.deep_storage.path);
  return open_deep_storage(config);
}

FileAccess file_access_of(const Config& config) {
  return {.read_roots = config.server.allow_read,
          .write_roots = config.server.allow_write,
          .variables = config.server.allow_env,
          .private_hosts = config.server.allow_fetch,
          .s3_prefixes = config.server.allow_s3,
          .hdfs_folders = config.server.allow_hdfs,
          .s3 = config.deep_storage.s3,
          .hdfs = config.deep_storage.hdfs};
}

std::unique_ptr<ResultCache> open_result_cache(const Config& config) {
  const auto& [type, size_bytes, memcached] = config.cache;
  if (type == "memory") return make_memory_cache(size_bytes);
  if (type == "memcached") return open_memcached(memcached);
  return nullptr;
}

}  // namespace ogham
