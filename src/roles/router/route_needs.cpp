#include "roles/router/route_needs.h"

#include <algorithm>
#include <array>

#include "net/auth/authenticator.h"
#include "net/routes.h"

namespace ogham {
namespace {

using enum Need;

constexpr std::string_view kAny;
constexpr bool kRoutine = true;

// The first that fits counts.
constexpr std::array kNeeds = std::to_array<RouteNeed>({
    // Queries. JDBC signs in within its own protocol.
    {"POST", "/druid/v2/sql", kUser, kRoutine},
    {"POST", "/druid/v2", kUser, kRoutine},
    {"POST", "/ogham/v1/ingest/*", kWrite, kRoutine},
    {kAny, "/ogham/internal/**", kPeer, kRoutine},
    {"POST", "/druid/v2/sql/avatica", kNothing, kRoutine},
    {"POST", "/druid/v2/sql/avatica-protobuf", kNothing, kRoutine},
    {"DELETE", "/druid/v2/sql/*", kUser, kRoutine},
    {"DELETE", "/druid/v2/*", kUser, kRoutine},
    {"GET", "/ogham/v1/queries", kUser},
    {"GET", "/druid/v2/datasources", kUser},
    {"GET", "/druid/v2/datasources/*/**", kRead},
    {"GET", "/druid/v1/lookups/introspect/**", kUser},

    // Probes, and what it takes to sign in.
    {"GET", "/status/health", kNothing},
    {"GET", "/druid/broker/v1/readiness", kNothing},
    {"GET", "/druid/historical/v1/readiness", kNothing},
    {"GET", "/druid/coordinator/v1/isLeader", kNothing},
    {"GET", "/druid/indexer/v1/isLeader", kNothing},
    {"GET", "/", kNothing},
    {"GET", "/console/**", kNothing},
    {kAny, "/ogham/v1/session", kNothing},
    {"PUT", "/ogham/v1/users/*/password", kUser},
    {"GET", "/status", kUser},
    {"GET", "/druid/coordinator/v1/leader", kUser},
    {"GET", "/druid/indexer/v1/leader", kUser},

    // Tasks.
    {"POST", "/druid/v2/sql/task", kWriter},
    {"POST", "/druid/indexer/v1/task", kWriter},
    {"POST", "/druid/indexer/v1/task/*/shutdown", kWriter},
    {"POST", "/druid/indexer/v1/sampler", kWriter, kRoutine},
    {"POST", "/ogham/v1/infer", kWriter, kRoutine},
    {"POST", "/ogham/v1/uploads", kWriter, kRoutine},
    {"POST", "/druid/indexer/v1/taskStatus", kUser, kRoutine},
    {"GET", "/druid/indexer/v1/task/*/**", kUser},
    {"GET", "/druid/indexer/v1/tasks", kUser},
    {"GET", "/druid/indexer/v1/runningTasks", kUser},
    {"GET", "/druid/indexer/v1/waitingTasks", kUser},
    {"GET", "/druid/indexer/v1/pendingTasks", kUser},
    {"GET", "/druid/indexer/v1/completeTasks", kUser},

    // Streams. A supervisor's history may span datasources.
    {"GET", "/ogham/v1/ingest", kUser},
    {"GET", "/ogham/v1/ingest/*/**", kRead},
    {kAny, "/ogham/v1/ingest/*/**", kWrite},
    {"GET", "/druid/indexer/v1/supervisor/history", kAdmin},
    {"GET", "/druid/indexer/v1/supervisor/*/history", kAdmin},
    {"GET", "/druid/indexer/v1/supervisor/**", kUser},
    {"POST", "/druid/indexer/v1/supervisor", kWriter},
    {"POST", "/druid/indexer/v1/supervisor/*/*/**", kWriter},

    // A datasource's segments, rules and compaction.
    {"GET", "/druid/coordinator/v1/datasources", kUser},
    {"GET", "/druid/coordinator/v1/metadata/datasources", kUser},
    {"GET", "/druid/coordinator/v1/datasources/*/**", kRead},
    {"GET", "/druid/coordinator/v1/metadata/datasources/*/**", kRead},
    {"GET", "/ogham/v1/datasources/*/**", kRead},
    {kAny, "/druid/coordinator/v1/datasources/*/**", kWrite},
    {kAny, "/druid/indexer/v1/datasources/*/**", kWrite},
    {kAny, "/ogham/v1/datasources/*/**", kWrite},
    {"GET", "/druid/coordinator/v1/rules/_default", kUser},
    {"POST", "/druid/coordinator/v1/rules/_default", kAdmin},
    {"POST", "/ogham/v1/rules/_default/dry-run", kAdmin, kRoutine},
    {"GET", "/druid/coordinator/v1/rules/*/**", kRead},
    {"POST", "/druid/coordinator/v1/rules/*", kWrite},
    {"POST", "/ogham/v1/rules/*/dry-run", kWrite, kRoutine},
    {"GET", "/druid/indexer/v1/compaction/status/datasources/*", kRead},
    {"GET", "/druid/indexer/v1/compaction/config/datasources/*", kRead},
    {kAny, "/druid/indexer/v1/compaction/config/datasources/*", kWrite},
    {"GET", "/druid/coordinator/v1/config/compaction/*", kRead},
    {"DELETE", "/druid/coordinator/v1/config/compaction/*", kWrite},
    {"POST", "/druid/coordinator/v1/config/compaction", kWriter},

    // The whole cluster.
    {"GET", "/metrics", kMonitor},
    {"GET", "/druid/broker/v1/loadstatus", kMonitor},
    {"GET", "/druid/historical/v1/loadstatus", kMonitor},
    {"GET", "/druid/coordinator/v1/cluster", kMonitor},
    {"GET", "/druid/coordinator/v1/servers/**", kMonitor},
    {"GET", "/druid/coordinator/v1/tiers", kMonitor},
    {"GET", "/druid/coordinator/v1/loadstatus", kMonitor},
    {"GET", "/druid/coordinator/v1/loadqueue", kMonitor},
    {"GET", "/druid/coordinator/v1/metadata/segments", kMonitor},
    {"GET", "/druid/coordinator/v1/rules", kMonitor},
    {"GET", "/druid/coordinator/v1/config", kMonitor},
    {"GET", "/druid/coordinator/v1/compaction/**", kMonitor},
    {"GET", "/druid/indexer/v1/compaction/status/datasources", kMonitor},
    {"GET", "/druid/indexer/v1/workers", kMonitor},
    {"GET", "/druid/worker/v1/enabled", kMonitor},
    {"GET", "/druid/worker/v1/tasks", kMonitor},
    {"GET", "/ogham/v1/locks", kMonitor},

    {kAny, "/**", kAdmin},
});

}  // namespace

std::string_view name_of(Need need) {
  constexpr std::array kNames = {"nothing", "user",    "read",  "write",
                                 "writer",  "monitor", "admin", "peer"};
  return kNames.at(static_cast<std::size_t>(need));
}

void RouteNeed::check(const Caller& caller, const std::vector<std::string>& path) const {
  if (need == kNothing || (need == kPeer && caller.is_peer)) return;
  if (caller.name.empty()) {
    throw NotAuthenticated(
        "Sign in: send a user and a password by Basic authentication, or a Bearer token. The "
        "commands of ogham read OGHAM_USER and OGHAM_PASSWORD, or OGHAM_TOKEN.");
  }
  const auto datasource = [&]() -> const std::string& {
    return path.at(std::ranges::count(pattern.substr(0, pattern.find('*')), '/') - 1);
  };
  if (need == kPeer) fail(ErrorKind::kForbidden, "This route is for the cluster's own processes.");
  if (need == kRead) caller.check_read(datasource());
  if (need == kWrite) caller.check_write(datasource());
  if (need == kWriter) caller.check_writes_any();
  if (need == kMonitor) caller.check_monitor();
  if (need == kAdmin) caller.check_admin();
}

const RouteNeed& need_of(std::string_view method, const std::vector<std::string>& path) {
  return *std::ranges::find_if(kNeeds, [&](const RouteNeed& route) {
    return (route.method == kAny || route.method == method) && path_fits(path, route.pattern);
  });
}

}  // namespace ogham
