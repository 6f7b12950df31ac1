#include "roles/overlord/metrics.h"

#include <algorithm>

#include <boost/json/value.hpp>

#include "backends/metadata/stream_store.h"
#include "formats/json_field.h"
#include "roles/overlord/supervisor/status.h"

namespace ogham {
namespace {

void write_tasks(const std::vector<ActiveTask>& tasks, MetricsPage& page) {
  const auto write = [&](TaskState state, std::string_view name) {
    page.gauge({"ogham_tasks", "Tasks that have not ended."},
               std::ranges::count(tasks, state, [](const auto& task) { return task.record.state; }),
               {{"state", name}});
  };
  write(TaskState::kWaiting, "waiting");
  write(TaskState::kRunning, "running");
  write(TaskState::kPublished, "loading");
}

void write_stream(const StreamRecord& stream, MetricsPage& page) {
  const auto write = [&](std::string_view fate, std::uint64_t rows) {
    page.counter({"ogham_stream_rows_total", "Rows that a stream had read when it last published."},
                 rows, {{"datasource", stream.datasource}, {"stream", stream.id}, {"fate", fate}});
  };
  write("processed", stream.counts.processed);
  write("processedWithError", stream.counts.processed_with_error);
  write("thrownAway", stream.counts.thrown_away);
  write("unparseable", stream.counts.unparseable);
}

void write_supervisor(Supervisor& supervisor, MetricsPage& page) {
  const Labels labels = {{"supervisor", supervisor.revision().id}};
  page.gauge({"ogham_supervisor_healthy", "0 for a supervisor with a problem."},
             !supervisor.problem(), labels);
  const boost::json::value status = status_json(supervisor);
  const JsonField lag = JsonField(&status, "")["payload"]["aggregateLag"];
  if (lag.is_null()) return;
  page.gauge({"ogham_kafka_lag_records", "How far it is behind the ends of its partitions."},
             lag.integer(), labels);
}

}  // namespace

void write_metrics(Overlord& overlord, MetadataStore& metadata, MetricsPage& page) {
  write_tasks(overlord.active_tasks(), page);
  for (const StreamRecord& stream : StreamStore(metadata).streams()) write_stream(stream, page);
  overlord.supervisors().visit_all([&](Supervisor& one) { write_supervisor(one, page); });
}

}  // namespace ogham
