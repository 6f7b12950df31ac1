#include "native/query.h"

#include <optional>
#include <utility>

#include "native/queries/queries.h"
#include "native/queries/segment_metadata.h"
#include "native/reply.h"
#include "plan/optimiser.h"

namespace ogham::native {

Result plan_query(const JsonField& query, Planning& planning, Reader reader) {
  for (const std::string_view key : {"bySegment", "realtimeSegmentsOnly"}) {
    if (!query["context"][key].flag_or(false)) continue;
    fail(ErrorKind::kUnsupported, "context.{} is not supported. Leave it out.", key);
  }
  const std::string type = query["queryType"].text();
  if (type == "timeseries") return plan_timeseries(query, planning, reader);
  if (type == "topN") return plan_top_n(query, planning, reader);
  if (type == "groupBy") return plan_group_by(query, planning, reader);
  if (type == "scan") return plan_scan(query, planning, reader);
  if (type == "search") return plan_search(query, planning, reader);
  if (type == "timeBoundary") return plan_time_boundary(query, planning);
  if (type == "dataSourceMetadata") return plan_source_metadata(query, planning);
  query["queryType"].unsupported(
      reader == Reader::kClient
          ? "timeseries, topN, groupBy, scan, search, timeBoundary, segmentMetadata or "
            "dataSourceMetadata"
          : "timeseries, topN, groupBy, scan, search or timeBoundary in a subquery");
}

void answer(const JsonField& query, const Host& host, std::string& text,
            const std::function<void()>& pause) {
  if (query["queryType"].text() == "segmentMetadata") {
    write_segment_metadata(query, host, text, pause);
    return;
  }
  Planning planning = {.host = host};
  Result result = plan_query(query, planning, Reader::kClient);
  result.layout.times_as_millis = query["context"]["serializeDateTimeAsLong"].flag_or(false);
  const std::unique_ptr<ReplyWriter> writer =
      make_reply_writer(result.plan.fields, std::move(result.layout), text);
  const std::unique_ptr<BatchStream> rows = host.run(optimise(std::move(result.plan)));
  while (const std::optional<Batch> batch = rows->next()) {
    writer->write(*batch);
    pause();
  }
  writer->finish();
}

}  // namespace ogham::native
