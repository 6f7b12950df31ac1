#include "roles/overlord/task_rights.h"

#include <boost/json/value.hpp>

#include "ingest/lifecycle_tasks.h"
#include "ingest/query/query_task.h"
#include "ingest/query/stored_data.h"
#include "ingest/task_spec.h"
#include "roles/stored_lookups.h"

namespace ogham {
namespace {

/// Enough of the datasources to plan a statement.
class StoredSchemas final : public StoredData {
 public:
  StoredSchemas(const Caller& caller, MetadataStore& metadata, const Lookups& lookups)
      : StoredData(lookups), caller_(caller), metadata_(metadata) {}

  std::shared_ptr<const Segment> open(const SegmentRecord& /*segment*/) override {
    fail_internal("planning reads no segment");
  }

 private:
  std::vector<SegmentRecord> list_used(const std::string& datasource) override {
    caller_.check_read(datasource);
    return metadata_.used_segments(datasource);
  }

  const Caller& caller_;
  MetadataStore& metadata_;
};

void check_source(const Caller& caller, const InputSource& source) {
  if (const auto* stored = std::get_if<DruidSource>(&source)) {
    caller.check_read(stored->datasource);
  } else if (!std::holds_alternative<InlineSource>(source) &&
             !std::holds_alternative<UploadSource>(source)) {
    caller.check_external();
  }
}

}  // namespace

void check_may_submit(const Caller& caller, std::string_view task_json, MetadataStore& metadata) {
  if (caller.rights.admin) return;
  const boost::json::value task = parse_json(task_json, "The task");
  const JsonField given(&task, "");
  const std::string type = given["type"].text();
  if (type == kSqlTaskType) {
    check_statement(caller, task, metadata);
    return;
  }
  caller.check_write(summarise_task(task_json).datasource);
  if (type == kCompactionType || is_lifecycle_task(type)) return;  // They read what they write.
  check_may_read_source(caller, given["spec"]["ioConfig"]["inputSource"].required());
}

void check_may_read_source(const Caller& caller, const JsonField& source) {
  if (!source.is_null()) check_source(caller, parse_input_source(source));
}

void check_statement(const Caller& caller, const boost::json::value& task,
                     MetadataStore& metadata) {
  caller.check_write(summarise_query_task(task).datasource);
  const FetchedLookups lookups(metadata);
  StoredSchemas schemas(caller, metadata, lookups);
  const StatementReach reach = check_sql_task(task, schemas);
  for (const InputSource& source : reach.sources) check_source(caller, source);
  if (reach.exports) caller.check_external();
  if (reach.is_known || caller.rights.admin) return;
  fail(ErrorKind::kForbidden,
       "The datasource has no published rows, so there is no telling what this statement would "
       "read. Flush the datasource first.");
}

TaskRecord readable_task(const Caller& caller, MetadataStore& metadata, const std::string& id) {
  TaskRecord task = metadata.task(id);
  if (caller.may_read(task.datasource)) return task;
  fail(ErrorKind::kForbidden, "User {} may not read the datasource of task {}.", caller.name, id);
}

}  // namespace ogham
