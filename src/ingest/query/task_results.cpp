#include "ingest/query/task_results.h"

#include <string>
#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/number_text.h"
#include "formats/result_writer.h"

namespace ogham {

void report_rows(Plan query, const TimeZone& zone, TaskEngine& engine, TaskProgress& progress) {
  constexpr std::size_t kResultBytesMax = 8 << 20;  // A report is one value in the metadata store.
  boost::json::array signature;
  boost::json::array sql_types;
  for (const Field& field : query.fields) {
    signature.push_back({{"name", field.name}, {"type", field.type.native_name()}});
    sql_types.emplace_back(field.type.sql_name());
  }
  ResultWriter writer(query.fields, {.format = ResultFormat::kArray, .time_zone = zone});
  std::string text;
  writer.start(text);
  const Stream rows = engine.run(std::move(query));
  while (const std::optional<Batch> batch = rows->next()) {
    writer.write(*batch, text);
    progress.add({.counts = {.processed = batch->rows}});
    if (text.size() <= kResultBytesMax) continue;
    fail(ErrorKind::kResourceLimit,
         "The result of a task can be at most {}. Add a LIMIT, or INSERT or export the rows.",
         format_bytes(kResultBytesMax));
  }
  writer.finish(text);
  progress.set_results(fmt::format(R"({{"signature":{},"sqlTypeNames":{},"results":{}}})",
                                   boost::json::serialize(signature),
                                   boost::json::serialize(sql_types), text));
}

}  // namespace ogham
