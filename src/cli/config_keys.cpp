#include "cli/config_keys.h"

#include <algorithm>
#include <concepts>
#include <limits>
#include <map>
#include <utility>

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/number_text.h"

namespace ogham {
namespace {

using Size = ConfigKey::Size;
using Duration = ConfigKey::Duration;
using Choice = ConfigKey::Choice;

/// Reads a setting into a field of any type.
class FieldSetter {
 public:
  explicit FieldSetter(const Setting& setting) : setting_(setting) {}

  void operator()(std::string* field) const { *field = text(); }
  void operator()(std::vector<std::string>* field) const { *field = setting_.texts; }
  void operator()(bool* field) const { *field = choose({"false", "true"}) == 1; }

  void operator()(TlsMode* field) const {
    *field = static_cast<TlsMode>(choose({"prefer", "verify", "off"}));
  }

  template <std::integral Integer>
  void operator()(Integer* field) const {
    const std::optional<std::int64_t> number = parse_long(text());
    if (!number || !std::in_range<Integer>(*number)) {
      reject(fmt::format("a whole number from {} to {}", std::numeric_limits<Integer>::min(),
                         std::numeric_limits<Integer>::max()));
    }
    *field = static_cast<Integer>(*number);
  }

  void operator()(Size field) const {
    *field.bytes = with_unit(CLI::AsSizeValue(false), "a size like 512M or 4G");
  }

  void operator()(Duration field) const {
    const std::map<std::string, Millis> units = {{"ms", 1},
                                                 {"s", kMillisPerSecond},
                                                 {"m", kMillisPerMinute},
                                                 {"h", kMillisPerHour},
                                                 {"d", kMillisPerDay}};
    constexpr std::string_view kExpected = "a time like 500ms, 30s, 10m, 2h or 7d, up to 365d";
    *field.millis =
        with_unit(CLI::AsNumberWithUnit(units, CLI::AsNumberWithUnit::UNIT_REQUIRED), kExpected);
    if (*field.millis > 365 * kMillisPerDay) reject(kExpected);
  }

  void operator()(const Choice& field) const {
    *field.chosen = field.options[choose(field.options)];
  }

 private:
  const std::string& text() const {
    if (setting_.texts.size() != 1) {
      fail(ErrorKind::kInvalidInput, "{} must be one value, not a list.", setting_.source);
    }
    return setting_.texts.front();
  }

  std::size_t choose(const std::vector<std::string_view>& options) const {
    const auto found = std::ranges::find(options, text());
    if (found == options.end()) reject(fmt::format("one of {}", fmt::join(options, ", ")));
    return found - options.begin();
  }

  std::int64_t with_unit(const CLI::Validator& convert, std::string_view expected) const {
    std::string converted = text();
    try {
      convert(converted);
    } catch (const CLI::ValidationError&) {
      reject(expected);
    }
    const std::optional<std::int64_t> number = parse_long(converted);
    if (!number || *number < 0) reject(expected);
    return *number;
  }

  [[noreturn]] void reject(std::string_view expected) const {
    fail(ErrorKind::kInvalidInput, "{} must be {}, but is \"{}\".", setting_.source, expected,
         text());
  }

  const Setting& setting_;
};

}  // namespace

void ConfigKey::set(const Setting& setting) const {
  std::visit(FieldSetter(setting), field);
}

std::vector<ConfigKey> keys_of(Config& config) {
  Config::Server& server = config.server;
  ZooKeeperOptions& zookeeper = config.coordination.zookeeper;
  DatabaseOptions& database = config.metadata.database;
  S3Options& s3 = config.deep_storage.s3;
  HdfsOptions& hdfs = config.deep_storage.hdfs;
  MemcachedOptions& memcached = config.cache.memcached;
  Limits& limits = config.limits;
  Upkeep& upkeep = config.overlord.upkeep;
  const std::vector<std::string_view> any;
  const std::vector<std::string_view> servers = {"postgresql", "mysql"};
  return {
      {"server.roles", &server.roles, any},
      {"server.host", &server.host, any},
      {"server.advertised_host", &server.advertised_host, any},
      {"server.allowed_hosts", &server.allowed_hosts, any},
      {"server.allow_unauthenticated", &server.allow_unauthenticated, any},
      {"server.port", &server.port, any},
      {"server.data_dir", &server.data_dir, any},
      {"server.allow_read", &server.allow_read, any},
      {"server.allow_write", &server.allow_write, any},
      {"server.allow_fetch", &server.allow_fetch, any},
      {"server.allow_s3", &server.allow_s3, any},
      {"server.allow_hdfs", &server.allow_hdfs, any},
      {"server.allow_env", &server.allow_env, any},
      {"server.threads", &server.threads, any},
      {"server.memory", Size{&server.memory_bytes}, any},
      {"server.spill_size", Size{&server.spill_bytes}, any},
      {"server.drain_timeout", Duration{&server.drain_timeout}, any},

      {"auth.enabled", &config.auth.enabled, any},
      {"auth.admin_password", &config.auth.admin_password, any},
      {"auth.cluster_secret", &config.auth.cluster_secret, any},

      {"tls.cert_file", &config.tls.cert_file, any},
      {"tls.key_file", &config.tls.key_file, any},
      {"tls.ca_file", &config.tls.ca_file, any},

      {"log.format", Choice{&config.log.format, {"text", "json"}}, any},
      {"log.queries", &config.log.queries, any},

      {"limits.connections", &limits.connections, any},
      {"limits.header_size", Size{&limits.header_bytes}, any},
      {"limits.body_size", Size{&limits.body_bytes}, any},
      {"limits.header_timeout", Duration{&limits.header_timeout}, any},
      {"limits.silence_timeout", Duration{&limits.silence_timeout}, any},
      {"limits.json_depth", &limits.json_depth, any},
      {"limits.expression_depth", &limits.expression_depth, any},
      {"limits.sql_size", Size{&limits.sql_bytes}, any},
      {"limits.in_list_items", &limits.in_list_items, any},
      {"limits.regex_size", Size{&limits.regex_bytes}, any},
      {"limits.time_buckets", &limits.time_buckets, any},
      {"limits.record_size", Size{&limits.record_bytes}, any},
      {"limits.columns", &limits.columns, any},
      {"limits.name_size", Size{&limits.name_bytes}, any},
      {"limits.cell_values", &limits.cell_values, any},
      {"limits.decompression_ratio", &limits.decompression_ratio, any},
      {"limits.decompression_window", Size{&limits.decompression_window_bytes}, any},
      {"limits.task_chunks", &limits.task_chunks, any},
      {"limits.redirects", &limits.redirects, any},

      {"query.max_running", &config.query.running, any},
      {"query.max_waiting", &config.query.waiting, any},
      {"query.max_wait", Duration{&config.query.wait}, any},

      {"coordination.type", Choice{&config.coordination.type, {"embedded", "zookeeper"}}, any},
      {"coordination.hosts", &zookeeper.hosts, {"zookeeper"}},
      {"coordination.root", &zookeeper.root, {"zookeeper"}},
      {"coordination.session_timeout", Duration{&zookeeper.session_timeout}, {"zookeeper"}},

      {"metadata.type", Choice{&config.metadata.type, {"sqlite", "postgresql", "mysql"}}, any},
      {"metadata.path", &config.metadata.path, {"sqlite"}},
      {"metadata.host", &database.host, servers},
      {"metadata.port", &database.port, servers},
      {"metadata.database", &database.database, servers},
      {"metadata.user", &database.user, servers},
      {"metadata.password", &database.password, servers},
      {"metadata.tls", &database.tls, servers},
      {"metadata.tls_ca_file", &database.tls_ca_file, servers},

      {"deep_storage.type", Choice{&config.deep_storage.type, {"folder", "s3", "hdfs"}}, any},
      {"deep_storage.path", &config.deep_storage.path, {"folder", "hdfs"}},
      {"deep_storage.bucket", &s3.bucket, {"s3"}},
      {"deep_storage.prefix", &s3.prefix, {"s3"}},
      {"deep_storage.region", &s3.region, {"s3"}},
      {"deep_storage.endpoint", &s3.endpoint, {"s3"}},
      {"deep_storage.access_key_id", &s3.access_key_id, {"s3"}},
      {"deep_storage.secret_access_key", &s3.secret_access_key, {"s3"}},
      {"deep_storage.instance_credentials", &s3.instance_credentials, {"s3"}},
      {"deep_storage.name_nodes", &hdfs.name_nodes, {"hdfs"}},
      {"deep_storage.data_nodes", &hdfs.data_nodes, {"hdfs"}},
      {"deep_storage.user", &hdfs.user, {"hdfs"}},

      {"cache.type", Choice{&config.cache.type, {"none", "memory", "memcached"}}, any},
      {"cache.size", Size{&config.cache.size_bytes}, {"memory"}},
      {"cache.hosts", &memcached.hosts, {"memcached"}},
      {"cache.timeout", Duration{&memcached.timeout}, {"memcached"}},
      {"cache.expiry", Duration{&memcached.expiry}, {"memcached"}},

      {"coordinator.lost_server_lifetime", Duration{&config.coordinator.lost_server_lifetime}, any},
      {"coordinator.last_copy_lifetime", Duration{&config.coordinator.last_copy_lifetime}, any},

      {"overlord.lost_worker_grace", Duration{&config.overlord.lost_worker_grace}, any},
      {"overlord.clean_up_period", Duration{&upkeep.clean_up_period}, any},
      {"overlord.grace_period", Duration{&upkeep.grace_period}, any},
      {"overlord.record_lifetime", Duration{&upkeep.record_lifetime}, any},
      {"overlord.compaction_period", Duration{&upkeep.compaction_period}, any},
      {"overlord.compaction_delay", Duration{&upkeep.compaction_delay}, any},

      {"historical.tier", &config.historical.tier, any},
      {"historical.priority", &config.historical.priority, any},
      {"historical.max_size", Size{&config.historical.max_size_bytes}, any},

      {"middle_manager.slots", &config.middle_manager.slots, any},
      {"middle_manager.stream_slots", &config.middle_manager.stream_slots, any},
      {"middle_manager.task_memory", Size{&config.middle_manager.task_memory_bytes}, any},
      {"middle_manager.first_peon_port", &config.middle_manager.first_peon_port, any},
  };
}

}  // namespace ogham
