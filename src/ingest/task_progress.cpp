#include "ingest/task_progress.h"

#include <ranges>
#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/error.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::size_t kProblemsKept = 100;

json::object to_json(const RowProblem& problem) {
  json::object event = {{"input", problem.input},
                        {"errorType", problem.rejected ? "unparseable" : "processedWithError"},
                        {"file", excerpt(problem.file, std::string::npos)},
                        {"line", problem.line}};
  event["details"].emplace_array().emplace_back(problem.describe());
  return event;
}

/// Druid's final reports have the counts at the top, and its live ones under "totals".
json::object row_stats(const RowCounts& counts) {
  json::object totals;
  totals["determinePartitions"] = counts_json(RowCounts());
  totals["buildSegments"] = counts_json(counts);
  json::object stats = totals;
  stats["totals"] = std::move(totals);
  return stats;
}

}  // namespace

json::object counts_json(const RowCounts& counts) {
  return {{"processed", counts.processed},
          {"processedBytes", counts.bytes},
          {"processedWithError", counts.processed_with_error},
          {"thrownAway", counts.thrown_away},
          {"unparseable", counts.unparseable}};
}

std::string TaskProgress::report_json(std::string_view task_id) const {
  const std::scoped_lock lock(mutex_);

  json::object payload = {{"ingestionState", "BUILD_SEGMENTS"},
                          {"rowStats", row_stats(totals_.counts)},
                          {"errorMsg", nullptr},
                          {"segmentAvailabilityConfirmed", false},
                          {"segmentAvailabilityWaitTimeMs", 0},
                          {"recordsProcessed", json::object()},
                          {"segmentsWritten", totals_.segments},
                          {"rowsWritten", totals_.segment_rows},
                          {"bytesWritten", totals_.segment_bytes}};
  json::array& events =
      payload["unparseableEvents"].emplace_object()["buildSegments"].emplace_array();
  for (const RowProblem& problem : totals_.problems) events.push_back(to_json(problem));

  json::object report;
  report["ingestionStatsAndErrors"] = {
      {"type", "ingestionStatsAndErrors"}, {"taskId", task_id}, {"payload", std::move(payload)}};
  std::string text = json::serialize(report);
  if (results_json_.empty()) return text;
  text.pop_back();
  return fmt::format(
      R"({},"multiStageQuery":{{"type":"multiStageQuery","taskId":{},"payload":{{"results":{}}}}}}})",
      text, json::serialize(task_id), results_json_);
}

void TaskProgress::set_results(std::string results_json) {
  const std::scoped_lock lock(mutex_);
  results_json_ = std::move(results_json);
}

TaskTotals TaskProgress::totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

void TaskProgress::add(const TaskTotals& more) {
  const std::scoped_lock lock(mutex_);
  totals_.counts += more.counts;
  totals_.problems.append_range(more.problems |
                                std::views::take(kProblemsKept - totals_.problems.size()));
  totals_.segments += more.segments;
  totals_.segment_rows += more.segment_rows;
  totals_.segment_bytes += more.segment_bytes;
}

void TaskProgress::check_bad_rows(std::uint64_t bad_rows_max) const {
  const std::scoped_lock lock(mutex_);
  if (totals_.counts.unparseable + totals_.counts.processed_with_error <= bad_rows_max) return;
  fail(ErrorKind::kInvalidInput,
       "There are more bad rows than the {} that maxParseExceptions allows. {}.", bad_rows_max,
       totals_.problems.empty() ? "The task's report lists them" : totals_.problems[0].describe());
}

}  // namespace ogham
