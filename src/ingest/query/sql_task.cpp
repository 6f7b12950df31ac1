#include <algorithm>
#include <limits>
#include <utility>

#include <boost/json/value.hpp>

#include "base/error.h"
#include "formats/json_field.h"
#include "ingest/export/export.h"
#include "ingest/query/compaction.h"
#include "ingest/query/deletion.h"
#include "ingest/query/insertion.h"
#include "ingest/query/query_task.h"
#include "ingest/query/task_results.h"
#include "ingest/task_spec.h"
#include "sql/change.h"
#include "sql/request_fields.h"

namespace ogham {
namespace {

namespace json = boost::json;
using Kind = Change::Kind;

// Druid's name for the datasource of a task that writes to none.
constexpr std::string_view kNoDatasource = "__query_select";

/// A task's statement and its context.
class SqlTask {
 public:
  explicit SqlTask(const json::value& task)
      : task_(task),
        query_(JsonField(&task, "")["query"].text()),
        context_(context_with_settings(task.as_object().if_contains("context"), query_)) {
    const JsonField given = context();
    if (!given["sqlTimeZone"].is_null())
      options_.time_zone = given["sqlTimeZone"].parsed(TimeZone::parse);
    const JsonField now = given["sqlCurrentTimestamp"];
    options_.current_time = now.is_null() ? current_time() : read_time(now, options_.time_zone);
    parameters_ = read_parameters(JsonField(&task, "")["parameters"], options_.time_zone);
    options_.parameters = parameters_;
    options_.top_n = {.by_aggregate = false};
    options_.keeps_sketches = !given["finalizeAggregations"].flag_or(true);
    if (given["includeSegmentSource"].text_or("NONE") != "NONE") {
      given["includeSegmentSource"].unsupported("NONE");
    }
    if (!given["forceSegmentSortByTime"].flag_or(true))
      given["forceSegmentSortByTime"].reject("true");
    change_ = read_change(query_, options_);
  }
  SqlTask(const SqlTask&) = delete;
  SqlTask& operator=(const SqlTask&) = delete;

  TaskSummary summarise() const {
    const bool writes = !change_.table.empty();
    if (writes) check_datasource_name(change_.table);
    TaskSummary summary = summarise_basics(JsonField(&task_, ""),
                                           writes ? change_.table : std::string(kNoDatasource));
    summary.append = change_.kind == Kind::kInsert;
    summary.drops_existing = change_.kind == Kind::kReplace;
    // An interval without an instant locks nothing.
    summary.intervals = writes ? change_.overwritten : std::vector{Interval()};
    return summary;
  }

  StatementReach check(StoredData& stored) const {
    TaskCatalog catalog(stored);
    if (change_.kind == Kind::kDrop || change_.kind == Kind::kDelete) {
      // A table that has only unpublished rows has no columns yet.
      if (check_removal(change_, stored).chunks.empty())
        return {.is_known = change_.kind == Kind::kDrop};
    }
    if (change_.kind == Kind::kExport) ExportSpec::parse(change_.target, context());
    const ChangePlan planned = plan(catalog);
    if (change_.kind == Kind::kInsert || change_.kind == Kind::kReplace) {
      plan_insertion(change_, planned, context());
    }
    StatementReach reach = {.exports = change_.kind == Kind::kExport};
    for (const auto& [name, table] : catalog.external_tables())
      reach.sources.push_back(table.source);
    return reach;
  }

  void run(const TaskEnvironment& environment, TaskProgress& progress) const {
    StoredData& stored = *environment.stored;
    if (change_.kind == Kind::kDrop) {
      check_removal(change_, stored);
      stored.clear(kEternity);
      return;
    }
    if (change_.kind == Kind::kDelete) await_streams(change_.table, environment);
    TaskCatalog catalog(stored);
    TaskEngine engine(environment);
    const std::int64_t bad_rows = context()["maxParseExceptions"].integer_or(0, -1);
    engine.read_external_tables(
        catalog, progress, bad_rows < 0 ? std::numeric_limits<std::uint64_t>::max() : bad_rows);
    ChangePlan planned = plan(catalog);
    if (change_.kind == Kind::kDelete) {
      delete_rows(std::move(planned.rows), engine, environment, progress);
    } else if (change_.kind == Kind::kExport) {
      export_rows(ExportSpec::parse(change_.target, context()), std::move(planned.rows),
                  options_.time_zone, engine, environment, progress);
    } else if (change_.kind == Kind::kNothing) {
      report_rows(std::move(planned.rows), options_.time_zone, engine, progress);
    } else {
      insert_rows(plan_insertion(change_, std::move(planned), context()), engine, environment,
                  progress);
      if (progress.totals().counts.processed == 0 &&
          context()["failOnEmptyInsert"].flag_or(false)) {
        fail(ErrorKind::kInvalidInput, "The query gave no rows, and failOnEmptyInsert is set.");
      }
    }
  }

 private:
  JsonField context() const { return {&context_, "context"}; }

  ChangePlan plan(TaskCatalog& catalog) const {
    SqlOptions options = options_;
    options.scan_external = std::bind_front(&TaskCatalog::scan_external, &catalog);
    return plan_change(query_, catalog, options);
  }

  const json::value& task_;
  std::string query_;
  json::value context_;
  std::vector<Expr> parameters_;
  SqlOptions options_;
  Change change_;
};

bool is_compaction(const json::value& task) {
  return JsonField(&task, "")["type"].text() == kCompactionType;
}

}  // namespace

TaskSummary summarise_query_task(const json::value& task) {
  return is_compaction(task) ? summarise_compaction(task) : SqlTask(task).summarise();
}

StatementReach check_sql_task(const json::value& task, StoredData& stored) {
  return SqlTask(task).check(stored);
}

void run_query_task(std::string_view task_json, const TaskEnvironment& environment,
                    TaskProgress& progress) {
  const json::value task = parse_json(task_json, "The task");
  if (is_compaction(task)) {
    run_compaction(task, environment, progress);
  } else {
    SqlTask(task).run(environment, progress);
  }
}

}  // namespace ogham
