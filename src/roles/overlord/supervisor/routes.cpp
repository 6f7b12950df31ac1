#include "roles/overlord/supervisor/routes.h"

#include <chrono>
#include <limits>
#include <ranges>
#include <thread>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/number_text.h"
#include "base/time_text.h"
#include "formats/json_field.h"
#include "net/auth/caller.h"
#include "roles/overlord/supervisor/status.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr Millis kFirstSurveyWait = 10 * kMillisPerSecond;

json::object shown_spec(const Supervisor& supervisor) {
  return shown_supervisor_spec(*supervisor.revision().spec_json);
}

std::string datasource_of(const json::value& spec) {
  return JsonField(&spec, "")["spec"]["dataSchema"]["dataSource"].text();
}

/// Visits a supervisor if the caller may look at it, or for any method but GET, change it.
void visit_for(const HttpExchange& exchange, Supervisors& supervisors, const std::string& id,
               const Supervisors::Visitor& visitor) {
  supervisors.visit(id, [&](Supervisor& supervisor) {
    const Caller& caller = *exchange.caller();
    const std::string datasource = datasource_of(shown_spec(supervisor));
    if (!caller.may_read(datasource)) {
      fail(ErrorKind::kForbidden, "User {} may not read the datasource of supervisor {}.",
           caller.name, id);
    }
    if (exchange.method() != "GET") caller.check_write(datasource);
    visitor(supervisor);
  });
}

/// Adds routes beneath the root, whose actions return the JSON of a reply of status 200.
class Api {
 public:
  using Action = std::function<json::value(HttpExchange&, const std::string& id)>;

  Api(Routes& routes, Supervisors& supervisors) : routes_(routes), supervisors_(supervisors) {}

  void add_raw(std::string method, std::string_view path, Routes::Action action) {
    routes_.add(std::move(method), std::string("/druid/indexer/v1/supervisor").append(path),
                std::move(action));
  }

  void add(std::string method, std::string_view path, const Action& action) {
    add_raw(std::move(method), path, [action](HttpExchange& exchange, const std::string& id) {
      exchange.reply(200, kJsonMedia, json::serialize(action(exchange, id)));
    });
  }

  void add_for_one(std::string method, std::string_view path,
                   const std::function<json::value(Supervisor&)>& action) {
    add(std::move(method), path,
        [&all = supervisors_, action](HttpExchange& exchange, const std::string& id) {
          json::value reply;
          visit_for(exchange, all, id, [&](Supervisor& supervisor) { reply = action(supervisor); });
          return reply;
        });
  }

  void add_for_all(std::string_view path, const Supervisors::Visitor& action) {
    add("POST", path, [&all = supervisors_, action](HttpExchange&, const std::string&) {
      all.visit_all(action);
      return json::object{{"status", "success"}};
    });
  }

 private:
  Routes& routes_;
  Supervisors& supervisors_;
};

json::object id_json(const std::string& id) {
  return {{"id", id}};
}

json::array list_supervisors(Supervisors& supervisors, const HttpExchange& exchange) {
  const bool full = exchange.query_parameter("full").has_value();
  const bool states = exchange.query_parameter("state") == "true";
  json::array listed;
  supervisors.visit_all([&](const Supervisor& supervisor) {
    const json::object spec = shown_spec(supervisor);
    if (!exchange.caller()->may_read(datasource_of(spec))) return;
    const SupervisorHealth health = health_of(supervisor);
    if (!full && !states) {
      listed.emplace_back(health.id);
      return;
    }
    json::object entry = {
        {"id", health.id},           {"dataSource", spec.at("dataSchema").at("dataSource")},
        {"state", health.state},     {"detailedState", health.detailed_state},
        {"healthy", health.healthy}, {"suspended", spec.at("suspended")}};
    if (full) entry["spec"] = spec;
    listed.push_back(std::move(entry));
  });
  return listed;
}

json::object describe(const SupervisorRevision& revision) {
  return {{"spec", revision.spec_json ? shown_supervisor_spec(*revision.spec_json)
                                      : json::object{{"type", "NoopSupervisorSpec"},
                                                     {"id", revision.id},
                                                     {"suspended", false}}},
          {"version", format_iso_time(revision.made_at)}};
}

json::array history_of(MetadataStore& metadata, const HttpExchange& exchange,
                       const std::string& id) {
  std::int64_t count = std::numeric_limits<std::int32_t>::max();
  if (const std::optional<std::string> given = exchange.query_parameter("count")) {
    count = parse_long(*given).value_or(0);
  }
  if (count <= 0) fail(ErrorKind::kInvalidInput, "count must be a whole number above 0.");
  json::array listed;
  for (const auto& revision : SupervisorStore(metadata).history(id) | std::views::take(count)) {
    listed.push_back(describe(revision));
  }
  if (listed.empty()) fail(ErrorKind::kNotFound, "No supervisor has had the id {}.", id);
  return listed;
}

json::object all_history(MetadataStore& metadata) {
  json::object listed;
  for (const SupervisorRevision& revision : SupervisorStore(metadata).history()) {
    listed.emplace(revision.id, json::array())
        .first->value()
        .as_array()
        .push_back(describe(revision));
  }
  return listed;
}

/// A key is a partition's number, after its topic and a colon if that is not the stream.
std::map<TopicPartition, std::int64_t> parse_offsets(const JsonField& given,
                                                     const Supervisor& supervisor) {
  if (given["type"].text() != "kafka") given["type"].reject("kafka");
  const JsonField partitions = given["partitions"].required();
  if (partitions["type"].text() != "end") partitions["type"].reject("end");
  const std::string stream = partitions["stream"].text_or(partitions["topic"].text_or(""));
  const JsonField listed = partitions["partitionOffsetMap"].is_null()
                               ? partitions["partitionSequenceNumberMap"]
                               : partitions["partitionOffsetMap"];
  if (stream.empty()) partitions["stream"].required();

  std::map<TopicPartition, std::int64_t> offsets;
  for (const std::string& key : listed.field_names()) {
    const std::size_t colon = key.find(':');
    const std::int64_t number = parse_long(key.substr(colon + 1)).value_or(-1);
    if (!std::in_range<std::int32_t>(number) || number < 0) {
      listed[key].invalid("is not a partition");
    }
    offsets[{.topic = colon == std::string::npos ? stream : key.substr(0, colon),
             .number = static_cast<std::int32_t>(number)}] = listed[key].integer(0);
  }
  if (offsets.empty()) {
    fail(ErrorKind::kInvalidInput, "partitionOffsetMap must name a partition of supervisor {}.",
         supervisor.revision().id);
  }
  return offsets;
}

void reset_offsets(Supervisors& supervisors, HttpExchange& exchange, const std::string& id) {
  const json::value given = parse_json(exchange.read_body(), "The request");
  // A supervisor that has only just been submitted knows no partitions yet.
  const Stopwatch waiting;
  for (bool done = false; !done;) {
    visit_for(exchange, supervisors, id, [&](Supervisor& supervisor) {
      const auto offsets = parse_offsets(JsonField(&given, ""), supervisor);
      const auto& [survey, error] = supervisor.findings();
      done = survey || !error.empty() || waiting.millis() > kFirstSurveyWait;
      if (done) supervisor.reset_offsets(offsets);
    });
    if (!done) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void hand_off(Supervisors& supervisors, HttpExchange& exchange, const std::string& id) {
  const json::value given = parse_json(exchange.read_body(), "The request");
  const JsonField listed = JsonField(&given, "")["taskGroupIds"];
  std::vector<std::int64_t> groups;
  for (const JsonField& group : listed.items()) groups.push_back(group.integer(0));
  if (groups.empty()) listed.invalid("must list at least one task group");
  visit_for(exchange, supervisors, id,
            [&](Supervisor& supervisor) { supervisor.hand_off(groups); });
  supervisors.wake();
  exchange.reply(202, kJsonMedia, "");
}

/// A spec takes over the secrets of the one that it replaces, so that must be the caller's too.
void check_may_submit(const HttpExchange& exchange, Supervisors& supervisors,
                      std::string_view spec_json) {
  const Caller& caller = *exchange.caller();
  if (caller.rights.admin) return;
  caller.check_external();
  const json::object spec = normalise_supervisor_spec(spec_json);
  caller.check_write(datasource_of(spec));
  try {
    visit_for(exchange, supervisors, std::string(spec.at("id").as_string()), [](Supervisor&) {});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
}

void add_reading_routes(Api& api, Supervisors& supervisors, MetadataStore& metadata) {
  api.add("GET", "", [&](HttpExchange& exchange, const std::string&) {
    return list_supervisors(supervisors, exchange);
  });
  api.add("GET", "/history",
          [&](HttpExchange&, const std::string&) { return all_history(metadata); });
  api.add("GET", "/*/history", std::bind_front(history_of, std::ref(metadata)));
  api.add_for_one("GET", "/*", shown_spec);
  api.add_for_one("GET", "/*/status", status_json);
  api.add_for_one("GET", "/*/stats", stats_json);
  api.add_raw("GET", "/*/health", [&](HttpExchange& exchange, const std::string& id) {
    bool healthy = false;
    visit_for(exchange, supervisors, id,
              [&](const Supervisor& supervisor) { healthy = !supervisor.problem(); });
    exchange.reply(healthy ? 200 : 503, kJsonMedia,
                   json::serialize(json::object{{"healthy", healthy}}));
  });
}

void add_suspension_routes(Api& api, Supervisors& supervisors, bool suspend) {
  api.add_for_all(suspend ? "/suspendAll" : "/resumeAll", [&, suspend](Supervisor& supervisor) {
    supervisors.set_suspended(supervisor, suspend);
  });
  api.add_for_one("POST", suspend ? "/*/suspend" : "/*/resume",
                  [&, suspend](Supervisor& supervisor) {
                    if (shown_spec(supervisor).at("suspended") == suspend) {
                      fail(ErrorKind::kInvalidInput, "Supervisor {} is already {}.",
                           supervisor.revision().id, suspend ? "suspended" : "running");
                    }
                    supervisors.set_suspended(supervisor, suspend);
                    return shown_spec(supervisor);
                  });
}

void add_control_routes(Api& api, Supervisors& supervisors) {
  api.add("POST", "", [&](HttpExchange& exchange, const std::string&) {
    const bool skip = exchange.query_parameter("skipRestartIfUnmodified") == "true";
    const std::string spec = exchange.read_body();
    check_may_submit(exchange, supervisors, spec);
    const std::string id = supervisors.submit(spec, skip);
    exchange.set_subject("supervisor " + id);
    return id_json(id);
  });
  api.add_for_all("/terminateAll", std::bind_front(&Supervisors::terminate, &supervisors));
  for (const std::string_view path : {"/*/terminate", "/*/shutdown"}) {
    api.add_for_one("POST", path, [&](Supervisor& supervisor) {
      supervisors.terminate(supervisor);
      return id_json(supervisor.revision().id);
    });
  }
  api.add_for_one("POST", "/*/reset", [](Supervisor& supervisor) {
    supervisor.reset();
    return id_json(supervisor.revision().id);
  });
  api.add("POST", "/*/resetOffsets", [&](HttpExchange& exchange, const std::string& id) {
    reset_offsets(supervisors, exchange, id);
    return id_json(id);
  });
  api.add_raw("POST", "/*/taskGroups/handoff", std::bind_front(hand_off, std::ref(supervisors)));
}

}  // namespace

void add_supervisor_routes(Routes& routes, Supervisors& supervisors, MetadataStore& metadata) {
  Api api(routes, supervisors);
  add_reading_routes(api, supervisors, metadata);
  add_suspension_routes(api, supervisors, true);
  add_suspension_routes(api, supervisors, false);
  add_control_routes(api, supervisors);
}

}  // namespace ogham
