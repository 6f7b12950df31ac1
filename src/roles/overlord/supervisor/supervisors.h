#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/task_notices.h"
#include "roles/duty.h"
#include "roles/overlord/supervisor/supervisor.h"

namespace ogham {

/// An Overlord's supervisors, for one term. It takes over whatever the metadata store holds, and
/// never waits for Kafka but in submit(). Its mutex is taken before the Overlord's. Thread-safe.
class Supervisors {
 public:
  Supervisors(const Epoch& epoch, MetadataStore& metadata, Notices notices, HostAccess access,
              TaskOffice office);
  ~Supervisors();

  /// Between these, it calls on the office from a thread of its own.
  void start() { duty_.start_in_background(); }
  void stop() { duty_.stop(); }
  /// A task has started or ended.
  void wake() { duty_.wake(); }

  /// Checks and stores Druid's JSON for a supervisor, and returns its id.
  std::string submit(std::string_view given_json, bool skip_if_unmodified);

  using Visitor = std::function<void(Supervisor&)>;
  /// These know no terminated supervisor, and the first throws kNotFound.
  void visit(const std::string& id, const Visitor& visitor);
  void visit_all(const Visitor& visitor);

  // These two are for visitors.
  void set_suspended(Supervisor& supervisor, bool suspended);
  void terminate(Supervisor& supervisor);

  LaneOrders hear(const ActiveTask& task, const Heartbeat& heartbeat);

 private:
  /// Runs `body` with the mutex, and with every supervisor at its latest revision.
  void with_supervisors(const std::function<void()>& body);
  void run_round();

  // These need the mutex.
  void load();
  void store(const std::string& id, const std::optional<std::string>& spec_json);
  std::map<std::string, std::vector<ActiveTask>> tasks_by_supervisor() const;
  void post_health();

  Notices notices_;
  std::string notice_name_;
  Duty duty_;  // Before the surveyors, which wake it.
  std::mutex mutex_;
  SupervisorContext context_;
  std::map<std::string, Supervisor> supervisors_;
  bool stale_ = true;
  bool in_doubt_ = false;
  bool has_adopted_ = false;
  std::vector<SupervisorHealth> posted_;
};

}  // namespace ogham
