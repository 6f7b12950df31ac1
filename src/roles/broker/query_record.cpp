#include "roles/broker/query_record.h"

#include <boost/json/value.hpp>

#include "backends/metrics.h"
#include "formats/excerpt.h"
#include "net/auth/caller.h"
#include "net/error_reply.h"
#include "roles/broker/running_queries.h"

namespace ogham {
namespace {

constexpr std::size_t kErrorBytesMax = 2000;

Counter queries({"ogham_queries_total", "Queries that have ended, by success or errorCode."});
Histogram durations({"ogham_query_seconds", "How long queries took."});

}  // namespace

void keep_record(const QueryRecord& record, const EventLog* log) {
  const std::string_view outcome = record.failure ? error_code(record.failure->kind()) : "success";
  queries.add({{"outcome", outcome}});
  durations.add(static_cast<double>(record.nanos) / 1e9);
  if (log == nullptr) return;
  boost::json::object line = {{"id", record.options.id},
                              {"user", record.options.caller->name},
                              {"micros", record.nanos / 1000},
                              {"outcome", outcome},
                              {"query", shown_query(record.text)}};
  if (record.failure) line["error"] = excerpt(record.failure->what(), kErrorBytesMax);
  log->write(line);
}

}  // namespace ogham
