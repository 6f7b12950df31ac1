#include "cli/config.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <ranges>
#include <set>

#include <fmt/ranges.h>
#include <sched.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/error.h"
#include "base/number_text.h"
#include "cli/config_keys.h"
#include "ingest/sources/address_guard.h"
#include "net/addresses.h"
#include "net/auth/accounts.h"
#include "net/auth/secrets.h"
#include "timeline/rules.h"

namespace ogham {
namespace {

constexpr std::uint64_t kMemoryBytesMin = std::uint64_t{16} << 20;
constexpr std::uint64_t kCacheBytesMax = std::uint64_t{1} << 30;
constexpr std::uint32_t kThreadsMax = 4096;
constexpr std::size_t kClusterSecretBytesMin = 32;

struct RoleGroup {
  std::string_view name;
  std::array<std::string_view, 2> roles;
};

constexpr std::array kGroups = std::to_array<RoleGroup>({
    {"master", {"coordinator", "overlord"}},
    {"query", {"broker", "router"}},
    {"data", {"historical", "middle-manager"}},
});
constexpr std::size_t kRoleCount = 6;

std::string_view section_of(std::string_view key) {
  return key.substr(0, key.find('.'));
}

[[noreturn]] void fail_unknown_key(const Setting& setting, const std::vector<ConfigKey>& keys) {
  std::vector<std::string_view> sections;
  std::vector<std::string_view> neighbours;
  for (const ConfigKey& key : keys) {
    const std::string_view section = section_of(key.name);
    if (!std::ranges::contains(sections, section)) sections.push_back(section);
    if (section == section_of(setting.key))
      neighbours.push_back(key.name.substr(section.size() + 1));
  }
  const std::string known =
      neighbours.empty()
          ? fmt::format("The sections are {}", fmt::join(sections, ", "))
          : fmt::format("[{}] has {}", section_of(setting.key), fmt::join(neighbours, ", "));
  fail(ErrorKind::kInvalidInput, "{} is not a setting. {}.", setting.source, known);
}

/// A key of another type would be ignored, as when `type` has been forgotten.
void check_fits_type(const Setting& setting, const std::vector<ConfigKey>& keys) {
  const ConfigKey& key = *std::ranges::find(keys, setting.key, &ConfigKey::name);
  if (key.types.empty()) return;
  const std::string type_key = fmt::format("{}.type", section_of(key.name));
  const ConfigKey& type = *std::ranges::find(keys, type_key, &ConfigKey::name);
  const std::string& chosen = *std::get<ConfigKey::Choice>(type.field).chosen;
  if (std::ranges::contains(key.types, chosen)) return;
  fail(ErrorKind::kInvalidInput, "{} is for the type {}, but {} is {}.", setting.source,
       fmt::format("{}", fmt::join(key.types, " or ")), type_key, chosen);
}

std::vector<std::string> spell_out(const std::vector<std::string>& names) {
  std::set<std::string> roles;
  for (const RoleGroup& group : kGroups) {
    for (const std::string_view role : group.roles) {
      if (names.empty() || std::ranges::contains(names, role) ||
          std::ranges::contains(names, group.name)) {
        roles.emplace(role);
      }
    }
  }
  for (const std::string& name : names) {
    if (roles.contains(name) || std::ranges::contains(kGroups, name, &RoleGroup::name)) continue;
    fail(ErrorKind::kInvalidInput,
         "There is no role \"{}\". The roles are router, broker, historical, coordinator, overlord "
         "and middle-manager, and the groups master, query and data.",
         name);
  }
  return {std::from_range, roles};
}

std::uint32_t usable_cores() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : ::sysconf(_SC_NPROCESSORS_ONLN);
}

/// The other half is for the page cache, from which segments are read.
std::uint64_t half_of_memory() {
  const auto machine =
      static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return std::min(machine, cgroup_memory_limit().value_or(machine)) / 2;
}

void check_memory(std::string_view setting, std::uint64_t bytes) {
  if (bytes >= kMemoryBytesMin) return;
  fail(ErrorKind::kInvalidInput, "{} is {}, and must be at least {}. Write it like 4G.", setting,
       format_bytes(bytes), format_bytes(kMemoryBytesMin));
}

void complete_folders(std::vector<std::string>& folders, std::string_view setting) {
  for (std::string& folder : folders) {
    if (!std::filesystem::is_directory(folder)) {
      fail(ErrorKind::kInvalidInput, "{}: {} is not a folder.", setting, folder);
    }
    folder = std::filesystem::absolute(folder);
  }
}

void check_prefixes(const std::vector<std::string>& paths, std::string_view setting,
                    std::string_view start) {
  for (const std::string& path : paths) {
    if (path.starts_with(start)) continue;
    fail(ErrorKind::kInvalidInput, "{}: \"{}\" does not start with {}.", setting, path, start);
  }
}

void complete_allow_lists(Config::Server& server) {
  complete_folders(server.allow_read, "--allow-read (server.allow_read)");
  complete_folders(server.allow_write, "--allow-write (server.allow_write)");
  check_prefixes(server.allow_s3, "server.allow_s3", "s3://");
  check_prefixes(server.allow_hdfs, "server.allow_hdfs", "/");
  try {
    const AddressGuard guard(server.allow_fetch);
  } catch (const Error& error) {
    fail(error.kind(), "--allow-fetch (server.allow_fetch): {}", error.what());
  }
}

void complete_server(Config::Server& server) {
  server.roles = spell_out(server.roles);
  check_memory("--memory (server.memory)", server.memory_bytes);
  if (server.threads == 0 || server.threads > kThreadsMax) {
    fail(ErrorKind::kInvalidInput, "--threads (server.threads) must be from 1 to {}.", kThreadsMax);
  }
  complete_allow_lists(server);
  if (server.advertised_host.empty()) {
    server.advertised_host = is_every_address(server.host) ? machine_name() : server.host;
  }
}

void require(bool given, std::string_view key, std::string_view because) {
  if (!given) fail(ErrorKind::kInvalidInput, "{} must be set, because {}.", key, because);
}

void complete_auth(Config& config) {
  auto& [enabled, admin_password, cluster_secret] = config.auth;
  Config::Server& server = config.server;
  if (enabled) {
    if (!admin_password.empty()) check_password("auth.admin_password", admin_password);
    if (cluster_secret.empty() && !config.is_cluster()) cluster_secret = random_secret();
    if (cluster_secret.size() >= kClusterSecretBytesMin) return;
    fail(ErrorKind::kInvalidInput,
         "auth.cluster_secret must have at least {} bytes, and be the same on all processes. Make "
         "one with: openssl rand -hex 32",
         kClusterSecretBytesMin);
  }
  if (!admin_password.empty() || !cluster_secret.empty()) {
    fail(ErrorKind::kInvalidInput,
         "[auth] has a password or a secret, which protects nothing until auth.enabled = true.");
  }
  if (!is_loopback(server.host) && !server.allow_unauthenticated) {
    fail(ErrorKind::kInvalidInput,
         "server.host is {}, so other machines could read and change all data. Set auth.enabled = "
         "true, or if the network is private, server.allow_unauthenticated = true.",
         server.host);
  }
  // The working folder often holds the data folder, which a user's task must not read.
  if (server.allow_read.empty()) server.allow_read = {"."};
}

void complete_tls(TlsFiles& tls) {
  if (tls.cert_file.empty() && tls.key_file.empty() && tls.ca_file.empty()) return;
  require(!tls.cert_file.empty(), "tls.cert_file", "[tls] has another key");
  require(!tls.key_file.empty(), "tls.key_file", "[tls] has another key");
  for (std::string* file : {&tls.cert_file, &tls.key_file, &tls.ca_file}) {
    if (!file->empty()) *file = std::filesystem::absolute(*file);
  }
}

void check_limits(const Config& config) {
  const auto check = [](std::string_view key, std::uint64_t value, std::uint64_t min,
                        std::uint64_t max) {
    if (value >= min && value <= max) return;
    fail(ErrorKind::kInvalidInput, "{} is {}, and must be from {} to {}.", key, value, min, max);
  };
  constexpr std::uint64_t kKilo = 1 << 10;
  constexpr std::uint64_t kMega = 1 << 20;
  constexpr std::uint64_t kGiga = 1 << 30;
  const Limits& given = config.limits;
  const Limits usual;
  check("limits.connections", given.connections, 1, kMega);
  check("limits.header_size", given.header_bytes, kKilo, kMega);
  check("limits.body_size", given.body_bytes, kMega, kGiga);
  check("limits.header_timeout, in ms,", given.header_timeout, 1, kMillisPerDay);
  check("limits.silence_timeout, in ms,", given.silence_timeout, 1, kMillisPerDay);
  // A thread's stack has room for no more than the usual depths.
  check("limits.json_depth", given.json_depth, 32, usual.json_depth);
  check("limits.expression_depth", given.expression_depth, 32, usual.expression_depth);
  check("limits.sql_size", given.sql_bytes, kKilo, kGiga);
  check("limits.in_list_items", given.in_list_items, 1, kGiga);
  check("limits.regex_size", given.regex_bytes, 1, kMega);
  check("limits.time_buckets", given.time_buckets, 1, 16 * kMega);
  check("limits.record_size", given.record_bytes, kMega, 256 * kMega);
  check("limits.columns", given.columns, 1, kMega);
  check("limits.name_size", given.name_bytes, 16, 64 * kKilo);
  check("limits.cell_values", given.cell_values, 1, 16 * kMega);
  check("limits.decompression_ratio", given.decompression_ratio, 1, kGiga);
  check("limits.decompression_window", given.decompression_window_bytes, kMega, 2 * kGiga);
  check("limits.task_chunks", given.task_chunks, 1, 16 * kMega);
  check("limits.redirects", given.redirects, 0, 100);
  check("query.max_running", config.query.running, 1, kMega);
}

void complete_backends(Config& config) {
  const auto& [type, path, s3, hdfs] = config.deep_storage;
  if (type == "s3") require(!s3.bucket.empty(), "deep_storage.bucket", "the type is s3");
  if (type == "hdfs") {
    require(!hdfs.name_nodes.empty(), "deep_storage.name_nodes", "the type is hdfs");
    if (!path.empty()) config.deep_storage.hdfs.path = path;
  }
  if (config.cache.type == "memcached") {
    require(!config.cache.memcached.hosts.empty(), "cache.hosts", "the type is memcached");
  }

  if (config.is_cluster()) {
    constexpr std::string_view kShared = "all the processes of a cluster must share it";
    require(!config.coordination.zookeeper.hosts.empty(), "coordination.hosts",
            "the type is zookeeper");
    if (config.metadata.type == "sqlite" && config.needs_metadata()) {
      require(!config.metadata.path.empty(), "metadata.type, or metadata.path,", kShared);
    }
    if (type == "folder" && config.needs_deep_storage()) {
      require(!path.empty(), "deep_storage.type, or deep_storage.path,", kShared);
    }
  } else if (config.server.roles.size() < kRoleCount) {
    fail(ErrorKind::kInvalidInput,
         "A process that runs only some roles finds the others through ZooKeeper. Set "
         "coordination.type = \"zookeeper\" and coordination.hosts in the file that --config "
         "names.");
  }
  const std::string& data_dir = config.server.data_dir;
  if (config.metadata.path.empty()) config.metadata.path = data_dir + "/metadata.sqlite";
  if (path.empty()) config.deep_storage.path = data_dir + "/deep-storage";
}

void complete_roles(Config& config) {
  const Config::Server& server = config.server;
  if (config.cache.size_bytes == 0) {
    config.cache.size_bytes = std::min(server.memory_bytes / 16, kCacheBytesMax);
  }
  if (config.historical.tier.empty()) config.historical.tier = kDefaultTier;

  // Each task can use every core, so more at once would gain little.
  std::uint32_t& slots = config.middle_manager.slots;
  std::uint64_t& task_memory_bytes = config.middle_manager.task_memory_bytes;
  if (slots == 0) slots = std::clamp<std::uint32_t>(server.threads / 4, 2, 4);
  if (task_memory_bytes == 0) {
    task_memory_bytes = std::max(server.memory_bytes / slots, kMemoryBytesMin);
  }
  check_memory("middle_manager.task_memory", task_memory_bytes);

  // Alone, a Coordinator has no Historical to wait for, and an Overlord no MiddleManager.
  if (!config.is_cluster()) {
    config.coordinator = {.lost_server_lifetime = 0, .last_copy_lifetime = 0};
    config.overlord.lost_worker_grace = 0;
  }
}

}  // namespace

bool Config::has_role(std::string_view role) const {
  return std::ranges::contains(server.roles, role);
}

bool Config::needs_metadata() const {
  return has_role("broker") || has_role("coordinator") || has_role("overlord");
}

bool Config::needs_deep_storage() const {
  return has_role("historical") || has_role("middle-manager") || has_role("overlord");
}

ServerAccess Config::peers() const {
  return {.tls = tls.enabled(), .ca_file = tls.ca_file, .authorization = peer_authorization(auth)};
}

Config make_config(const std::vector<Setting>& settings) {
  Config config = {.server = {.threads = usable_cores(), .memory_bytes = half_of_memory()}};
  const std::vector<ConfigKey> keys = keys_of(config);
  for (const Setting& setting : settings) {
    const auto key = std::ranges::find(keys, setting.key, &ConfigKey::name);
    if (key == keys.end()) fail_unknown_key(setting, keys);
    key->set(setting);
  }
  for (const Setting& setting : settings) check_fits_type(setting, keys);
  complete_auth(config);
  complete_tls(config.tls);
  complete_server(config.server);
  check_limits(config);
  complete_backends(config);
  complete_roles(config);
  return config;
}

}  // namespace ogham
