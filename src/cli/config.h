#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cache/result_cache.h"
#include "backends/coordination/zookeeper.h"
#include "backends/metadata/database_servers.h"
#include "backends/storage/hdfs.h"
#include "backends/storage/s3.h"
#include "base/limits.h"
#include "base/time.h"
#include "net/auth/authenticator.h"
#include "net/server_access.h"
#include "net/tls.h"
#include "roles/broker/admission.h"
#include "roles/overlord/upkeep.h"

namespace ogham {

/// All that `ogham serve` can be told, in the sections of its file. A plain value. Once read, it
/// has every default filled in.
struct Config {
  struct Server {
    std::vector<std::string> roles;  // With groups spelt out.
    std::string host = "127.0.0.1";
    std::string advertised_host;
    std::vector<std::string> allowed_hosts;
    bool allow_unauthenticated = false;
    std::uint16_t port = 8888;
    std::string data_dir = "./ogham-data";
    std::vector<std::string> allow_read;
    std::vector<std::string> allow_write;
    std::vector<std::string> allow_fetch;
    std::vector<std::string> allow_s3;
    std::vector<std::string> allow_hdfs;
    std::vector<std::string> allow_env;
    std::uint32_t threads = 0;
    std::uint64_t memory_bytes = 0;
    std::uint64_t spill_bytes = 0;  // 0 for half of what is free on the disk.
    Millis drain_timeout = 20 * kMillisPerSecond;
  };

  struct Log {
    std::string format = "text";
    bool queries = false;
  };

  struct Coordination {
    std::string type = "embedded";
    ZooKeeperOptions zookeeper;
  };

  struct Metadata {
    std::string type = "sqlite";
    std::string path;
    DatabaseOptions database;
  };

  struct DeepStorage {
    std::string type = "folder";
    std::string path;
    S3Options s3;
    HdfsOptions hdfs;
  };

  struct Cache {
    std::string type = "memory";
    std::uint64_t size_bytes = 0;
    MemcachedOptions memcached;
  };

  struct Coordinator {
    Millis lost_server_lifetime = 10 * kMillisPerMinute;
    Millis last_copy_lifetime = 30 * kMillisPerSecond;
  };

  struct Overlord {
    Millis lost_worker_grace = 15 * kMillisPerSecond;
    Upkeep upkeep;
  };

  struct Historical {
    std::string tier;
    std::int32_t priority = 0;
    std::uint64_t max_size_bytes = 0;  // 0 for the size of the disk.
  };

  struct MiddleManager {
    std::uint32_t slots = 0;
    std::uint32_t stream_slots = 8;
    std::uint64_t task_memory_bytes = 0;
    std::uint16_t first_peon_port = 8100;
  };

  Server server;
  AuthOptions auth;
  TlsFiles tls;
  Log log;
  Limits limits;
  AdmissionLimits query;
  Coordination coordination;
  Metadata metadata;
  DeepStorage deep_storage;
  Cache cache;
  Coordinator coordinator;
  Overlord overlord;
  Historical historical;
  MiddleManager middle_manager;

  /// For tests: the roles call one another over HTTP, though they share a process.
  bool serialise_calls = false;

  bool is_cluster() const { return coordination.type != "embedded"; }
  bool has_role(std::string_view role) const;
  bool needs_metadata() const;
  bool needs_deep_storage() const;
  /// How this process calls the others.
  ServerAccess peers() const;
};

/// A value for a key such as "server.port", from a file, the environment or a flag.
struct Setting {
  std::string key;
  std::vector<std::string> texts;  // One, unless it is a list.
  std::string source;              // For errors: "--port", or "server.port in ogham.toml".
};

/// A later setting overrides an earlier one. Throws kInvalidInput, naming the source of whatever is
/// unknown, malformed or at odds with the rest.
Config make_config(const std::vector<Setting>& settings);

}  // namespace ogham
