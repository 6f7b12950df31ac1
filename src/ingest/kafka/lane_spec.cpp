#include "ingest/kafka/lane_spec.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "formats/json_field.h"
#include "ingest/kafka/supervisor_spec.h"

namespace ogham {

std::string kafka_task_json(std::string_view task_id, const LaneSpec& lane,
                            std::string_view supervisor_json) {
  const boost::json::value spec = shown_supervisor_spec(supervisor_json).at("spec");
  return boost::json::serialize(
      boost::json::object{{"type", kKafkaTaskType},
                          {"id", task_id},
                          {"dataSource", spec.at_pointer("/dataSchema/dataSource")},
                          {"supervisorId", lane.supervisor},
                          {"lane",
                           {{"version", 1},
                            {"name", lane.name},
                            {"supervisorRevision", lane.revision},
                            {"taskGroupId", lane.group},
                            {"createdMillis", lane.made_at}}},
                          {"spec", spec}});
}

LaneSpec lane_of_task(std::string_view task_json) {
  const boost::json::value root = parse_json(task_json, "The task");
  const JsonField task(&root, "");
  const JsonField lane = task["lane"];
  return {.name = lane["name"].text(),
          .supervisor = task["supervisorId"].text(),
          .revision = lane["supervisorRevision"].integer(),
          .group = static_cast<std::uint32_t>(lane["taskGroupId"].integer(0)),
          .made_at = lane["createdMillis"].integer()};
}

}  // namespace ogham
