#include "ingest/task_progress.h"

#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::size_t kProblemsKept = 100;

json::object to_json(const RowCounts& counts) {
  return {{"processed", counts.processed},
          {"processedBytes", counts.bytes},
          {"processedWithError", counts.processed_with_error},
          {"thrownAway", counts.thrown_away},
          {"unparseable", counts.unparseable}};
}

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
  totals["determinePartitions"] = to_json(RowCounts());
  totals["buildSegments"] = to_json(counts);
  json::object stats = totals;
  stats["totals"] = std::move(totals);
  return stats;
}

}  // namespace

RowCounts& RowCounts::operator+=(const RowCounts& more) {
  processed += more.processed;
  processed_with_error += more.processed_with_error;
  thrown_away += more.thrown_away;
  unparseable += more.unparseable;
  bytes += more.bytes;
  return *this;
}

std::string TaskProgress::report_json(std::string_view task_id) const {
  const std::scoped_lock lock(mutex_);

  json::object payload = {{"ingestionState", "BUILD_SEGMENTS"},
                          {"rowStats", row_stats(counts_)},
                          {"errorMsg", nullptr},
                          {"segmentAvailabilityConfirmed", false},
                          {"segmentAvailabilityWaitTimeMs", 0},
                          {"recordsProcessed", json::object()},
                          {"segmentsWritten", segments_},
                          {"rowsWritten", segment_rows_},
                          {"bytesWritten", segment_bytes_}};
  json::array& events =
      payload["unparseableEvents"].emplace_object()["buildSegments"].emplace_array();
  for (const RowProblem& problem : problems_) events.push_back(to_json(problem));

  json::object report;
  report["ingestionStatsAndErrors"] = {
      {"type", "ingestionStatsAndErrors"}, {"taskId", task_id}, {"payload", std::move(payload)}};
  return json::serialize(report);
}

RowCounts TaskProgress::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

void TaskProgress::add_counts(const RowCounts& counts) {
  const std::scoped_lock lock(mutex_);
  counts_ += counts;
}

void TaskProgress::add_problem(RowProblem problem) {
  const std::scoped_lock lock(mutex_);
  if (problems_.size() < kProblemsKept) problems_.push_back(std::move(problem));
}

void TaskProgress::add_segment(std::uint64_t rows, std::uint64_t size_bytes) {
  const std::scoped_lock lock(mutex_);
  ++segments_;
  segment_rows_ += rows;
  segment_bytes_ += size_bytes;
}

}  // namespace ogham
