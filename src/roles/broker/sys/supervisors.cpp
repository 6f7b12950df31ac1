#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "backends/metadata/supervisor_store.h"
#include "formats/json_field.h"
#include "ingest/kafka/supervisor_spec.h"
#include "protocol/task_notices.h"
#include "roles/broker/sys/table.h"

namespace ogham {
namespace {

struct SupervisorRow {
  SupervisorHealth health;
  std::string datasource;
  std::string source;
  bool suspended = false;
  std::string spec_json;
};

std::generator<SupervisorRow> supervisor_rows(const ClusterFacts& facts) {
  SupervisorsNotice latest;
  for (SupervisorsNotice& notice : supervisor_notices(facts.notices).list()) {
    if (notice.epoch > latest.epoch) latest = std::move(notice);
  }
  for (const SupervisorRevision& revision : SupervisorStore(facts.metadata).latest_revisions()) {
    if (!revision.spec_json) continue;
    // No Overlord has taken it up yet, unless one says so.
    SupervisorHealth health = {
        .id = revision.id, .state = "PENDING", .detailed_state = "PENDING", .healthy = false};
    const auto reported = std::ranges::find(latest.all, revision.id, &SupervisorHealth::id);
    if (reported != latest.all.end()) health = *reported;

    const boost::json::value shown = shown_supervisor_spec(*revision.spec_json);
    const JsonField spec(&shown, "");
    std::string datasource = spec["dataSchema"]["dataSource"].text();
    if (!facts.caller.may_read(datasource)) continue;
    const JsonField io = spec["ioConfig"];
    co_yield {.health = std::move(health),
              .datasource = std::move(datasource),
              .source = io["topic"].text_or(io["topicPattern"].text_or("")),
              .suspended = spec["suspended"].flag(),
              .spec_json = boost::json::serialize(shown)};
  }
}

}  // namespace

SystemTable supervisors_table() {
  using Row = SupervisorRow;
  return SystemTableOf<Row>::make(
      "supervisors", supervisor_rows,
      {
          {"supervisor_id", kStringType, [](const Row& row) -> Value { return row.health.id; }},
          {"datasource", kStringType, [](const Row& row) -> Value { return row.datasource; }},
          {"state", kStringType, [](const Row& row) -> Value { return row.health.state; }},
          {"detailed_state", kStringType,
           [](const Row& row) -> Value { return row.health.detailed_state; }},
          {"healthy", kLongType, [](const Row& row) { return long_cell(row.health.healthy); }},
          {"type", kStringType, [](const Row& /*row*/) -> Value { return std::string("kafka"); }},
          {"source", kStringType, [](const Row& row) -> Value { return row.source; }},
          {"suspended", kLongType, [](const Row& row) { return long_cell(row.suspended); }},
          {"spec", kStringType, [](const Row& row) -> Value { return row.spec_json; }},
      });
}

}  // namespace ogham
