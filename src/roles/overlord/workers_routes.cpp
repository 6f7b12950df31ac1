#include <algorithm>

#include <boost/json.hpp>

#include "base/error.h"
#include "base/time_text.h"
#include "net/addresses.h"
#include "roles/overlord/task_routes.h"
#include "roles/wait_while.h"

// The Overlord's routes about its workers.

namespace ogham {
namespace {

namespace json = boost::json;

constexpr Millis kNoticeWaitMillis = 5 * kMillisPerSecond;

json::object describe(const WorkerNotice& worker, std::span<const ActiveTask> tasks,
                      std::optional<Millis> last_end) {
  json::array ids;
  std::size_t supervising = 0;
  std::size_t streaming = 0;
  for (const ActiveTask& task : tasks) {
    if (!runs_on(task.record, worker)) continue;
    ids.emplace_back(task.record.id);
    if (task.supervises) ++supervising;
    if (task.lane) ++streaming;
  }
  // An empty version is how Druid marks a worker that is disabled.
  const json::object identity = {{"scheme", "http"},
                                 {"host", worker.address},
                                 {"ip", host_of(worker.address)},
                                 {"capacity", worker.slots},
                                 {"streamCapacity", worker.stream_slots},
                                 {"version", worker.enabled ? "0" : ""},
                                 {"category", "_default_worker_category"}};
  return {
      {"worker", identity},
      {"currCapacityUsed", ids.size() - supervising - streaming},
      {"currParallelIndexCapacityUsed", supervising},
      {"currStreamCapacityUsed", streaming},
      {"availabilityGroups", ids},
      {"runningTasks", ids},
      {"lastCompletedTaskTime", last_end ? json::value(format_iso_time(*last_end)) : json::value()},
      {"blacklistedUntil", nullptr}};
}

// It returns once the change shows in coordination, so that no later task goes the wrong way.
void enable(const OverlordSurroundings& around, const std::string& address, bool enabled) {
  const NoticeFolder<WorkerNotice> workers = worker_notices(around.notices);
  // Only an address that a worker has announced is ever called.
  if (!std::ranges::contains(workers.list(), address, &WorkerNotice::address)) {
    fail(ErrorKind::kNotFound, "There is no worker at {}.", address);
  }
  around.transport.call_worker(address, EnableWorker{enabled});
  const auto lags = [&](const WorkerNotice& worker) {
    return worker.address == address && worker.enabled != enabled;
  };
  wait_while([&] { return std::ranges::any_of(workers.list(), lags); }, kNoticeWaitMillis);
}

}  // namespace

void add_worker_routes(Routes& routes, Overlord& overlord, const OverlordSurroundings& around) {
  const std::string root = "/druid/indexer/v1/";
  routes.add("GET", root + "workers", [&, around](HttpExchange& exchange, const std::string&) {
    const std::vector<ActiveTask> tasks = overlord.active_tasks();
    json::array listed;
    for (const WorkerNotice& worker : worker_notices(around.notices).list()) {
      listed.push_back(describe(worker, tasks, around.metadata.last_task_end(worker.address)));
    }
    exchange.reply(200, kJsonMedia, json::serialize(listed));
  });
  for (const bool enabled : {true, false}) {
    routes.add("POST", root + (enabled ? "worker/*/enable" : "worker/*/disable"),
               [around, enabled](HttpExchange& exchange, const std::string& address) {
                 enable(around, address, enabled);
                 json::object body;
                 body[address] = enabled ? "enabled" : "disabled";
                 exchange.reply(200, kJsonMedia, json::serialize(body));
               });
  }
}

}  // namespace ogham
