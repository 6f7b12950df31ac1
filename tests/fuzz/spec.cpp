#include <filesystem>

#include <boost/json/object.hpp>

#include "base/file.h"
#include "ingest/kafka/supervisor_spec.h"
#include "ingest/task_spec.h"
#include "target.h"

namespace ogham {

std::vector<std::string> sample_inputs() {
  std::vector<std::string> specs = {
      R"({"type": "kafka", "spec": {"dataSchema": {"dataSource": "t", "dimensionsSpec": {},
          "timestampSpec": {"column": "at"}}, "ioConfig": {"topic": "a", "taskDuration": "PT1H",
          "consumerProperties": {"bootstrap.servers": "localhost:9092"}, "inputFormat": {
            "type": "json", "flattenSpec": {"fields": [{"type": "path", "name": "b",
              "expr": "$.a[0].b"}, {"type": "jq", "name": "c", "expr": ".a.c"}]}}}}})"};
  for (const auto& file : std::filesystem::recursive_directory_iterator("examples")) {
    if (file.path().extension() == ".json") specs.emplace_back(MappedFile(file.path()).bytes());
  }
  return specs;
}

/// Parsing a spec opens none of the files and hosts that it names.
void consume(std::string_view input) {
  if (input.contains("kafka")) {
    normalise_supervisor_spec(input);
  } else {
    parse_task(input);
  }
}

}  // namespace ogham
