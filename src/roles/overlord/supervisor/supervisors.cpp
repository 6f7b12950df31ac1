#include "roles/overlord/supervisor/supervisors.h"

#include <exception>
#include <ranges>
#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "backends/log.h"
#include "formats/json_field.h"
#include "roles/overlord/leading.h"
#include "roles/overlord/supervisor/status.h"

namespace ogham {
namespace {

namespace json = boost::json;

/// Lanes end and back-offs pass by the clock.
constexpr Millis kRoundMillis = 250;

json::object stored_spec(const Supervisor& supervisor) {
  return parse_json(*supervisor.revision().spec_json, "The stored spec").as_object();
}

/// So that what is wrong with its properties is said to whoever submits it.
void try_properties(const SupervisorSpec& spec, const HostAccess& access) {
  const Cancellation never;
  open_kafka_admin(resolve_properties(spec.consumer, access), never);
}

}  // namespace

Supervisors::Supervisors(const Epoch& epoch, MetadataStore& metadata, Notices notices,
                         HostAccess access, TaskOffice office)
    : notices_(notices),
      notice_name_(fmt::format("overlord#{}", epoch.number)),
      duty_("keeper of supervisors", [this] { run_round(); }),
      context_{.epoch = epoch,
               .metadata = metadata,
               .access = std::move(access),
               .office = std::move(office),
               .wake = [this] { duty_.wake(); }} {}

Supervisors::~Supervisors() {
  stop();
  supervisor_notices(notices_).remove(notice_name_);
}

std::string Supervisors::submit(std::string_view given_json, bool skip_if_unmodified) {
  json::object given = normalise_supervisor_spec(given_json);
  const std::string id(given.at("id").as_string());
  const auto present = [&]() -> Supervisor* {
    const auto found = supervisors_.find(id);
    return found != supervisors_.end() && found->second.spec() ? &found->second : nullptr;
  };
  with_supervisors([&] {
    json::object earlier = present() ? stored_spec(*present()) : json::object();
    restore_secrets(consumer_properties_in(given),
                    present() ? consumer_properties_in(earlier) : earlier);
  });
  const std::string spec_json = json::serialize(given);
  const SupervisorSpec spec = parse_supervisor_spec(spec_json);
  try_properties(spec, context_.access);

  with_supervisors([&] {
    if (const Supervisor* earlier = present()) {
      const std::string& datasource = earlier->spec()->schema.datasource;
      if (datasource != spec.schema.datasource) {
        fail(ErrorKind::kInvalidInput,
             "Supervisor {} writes to datasource {}. Terminate it first, or choose another id.", id,
             datasource);
      }
      if (skip_if_unmodified && stored_spec(*earlier) == given) return;
    }
    store(id, spec_json);
  });
  return id;
}

void Supervisors::visit(const std::string& id, const Visitor& visitor) {
  with_supervisors([&] {
    const auto found = supervisors_.find(id);
    if (found == supervisors_.end() || !found->second.revision().spec_json) {
      fail(ErrorKind::kNotFound, "There is no supervisor with the id {}.", id);
    }
    visitor(found->second);
  });
}

void Supervisors::visit_all(const Visitor& visitor) {
  with_supervisors([&] {
    for (Supervisor& supervisor : supervisors_ | std::views::values) {
      if (supervisor.revision().spec_json) visitor(supervisor);
    }
  });
}

void Supervisors::set_suspended(Supervisor& supervisor, bool suspended) {
  json::object spec = stored_spec(supervisor);
  if (std::exchange(spec["suspended"], suspended) == suspended) return;
  store(supervisor.revision().id, json::serialize(spec));
}

void Supervisors::terminate(Supervisor& supervisor) {
  store(supervisor.revision().id, std::nullopt);
}

LaneOrders Supervisors::hear(const ActiveTask& task, const Heartbeat& heartbeat) {
  LaneOrders orders;
  with_supervisors([&] {
    const auto found = supervisors_.find(task.lane->supervisor);
    if (found == supervisors_.end()) fail(ErrorKind::kConflict, "The task has no supervisor.");
    orders = found->second.hear(task, heartbeat);
  });
  return orders;
}

void Supervisors::with_supervisors(const std::function<void()>& body) {
  const std::scoped_lock lock(mutex_);
  while_leading(context_.metadata, context_.epoch, [&] {
    load();
    body();
  });
}

void Supervisors::run_round() {
  with_supervisors([&] {
    std::erase_if(context_.old_surveyors, std::mem_fn(&Surveyor::has_stopped));
    if (!supervisors_.empty() || !context_.old_surveyors.empty()) duty_.wake_within(kRoundMillis);
    if (supervisors_.empty()) return;

    std::map<std::string, std::vector<ActiveTask>> tasks = tasks_by_supervisor();
    std::exception_ptr failure;  // One supervisor's does not hold up the others.
    for (auto& [id, supervisor] : supervisors_) {
      try {
        supervisor.run_round(tasks[id]);
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::kUnavailable) throw;
        failure = std::current_exception();
      }
    }
    std::erase_if(supervisors_, [](const auto& entry) { return entry.second.has_finished(); });
    post_health();
    if (failure) std::rethrow_exception(failure);
  });
}

// A terminated supervisor may have left tasks and sequences to an earlier Overlord.
void Supervisors::load() {
  if (in_doubt_) context_.metadata.settle(context_.epoch);
  in_doubt_ = false;
  if (!stale_) return;
  std::map<std::string, std::vector<ActiveTask>> tasks = tasks_by_supervisor();
  for (SupervisorRevision& revision : SupervisorStore(context_.metadata).latest_revisions()) {
    const std::string id = revision.id;
    if (const auto found = supervisors_.find(id); found != supervisors_.end()) {
      found->second.revise(std::move(revision));
    } else if (revision.spec_json || !has_adopted_) {
      supervisors_.try_emplace(id, context_, std::move(revision), tasks[id]);
    }
  }
  has_adopted_ = true;
  stale_ = false;
}

void Supervisors::store(const std::string& id, const std::optional<std::string>& spec_json) {
  duty_.wake();
  stale_ = true;
  in_doubt_ = true;
  SupervisorStore(context_.metadata).add_revision(context_.epoch, id, spec_json);
  in_doubt_ = false;
  log_info("Supervisor {} has {}.", id, spec_json ? "a new spec" : "been terminated");
  load();
  post_health();
}

std::map<std::string, std::vector<ActiveTask>> Supervisors::tasks_by_supervisor() const {
  std::map<std::string, std::vector<ActiveTask>> tasks;
  for (ActiveTask& task : context_.office.active_tasks()) {
    if (task.lane) tasks[task.lane->supervisor].push_back(std::move(task));
  }
  return tasks;
}

void Supervisors::post_health() {
  std::vector<SupervisorHealth> all;
  for (const Supervisor& supervisor : supervisors_ | std::views::values) {
    if (supervisor.revision().spec_json) all.push_back(health_of(supervisor));
  }
  if (all == posted_) return;
  supervisor_notices(notices_).put(notice_name_, {.epoch = context_.epoch.number, .all = all});
  posted_ = std::move(all);
}

}  // namespace ogham
