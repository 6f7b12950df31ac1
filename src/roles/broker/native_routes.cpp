#include "roles/broker/native_routes.h"

#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "base/text_cursor.h"
#include "native/query.h"
#include "roles/broker/query_reply.h"

namespace ogham {
namespace {

std::vector<native::SegmentFacts> segments_of(const BrokerQuery& query, std::string_view datasource,
                                              std::span<const Interval> intervals) {
  const TableView* table = query.table(datasource);
  if (table == nullptr) return {};
  std::vector<native::SegmentFacts> segments;
  std::set<const SegmentRecord*> seen;  // A segment that is partly hidden has several slices.
  for (const Slice& slice : table->select(intervals).slices) {
    const SegmentRecord& segment = *slice.segment;
    if (!seen.insert(&segment).second) continue;
    segments.push_back({.id = segment.id,
                        .rows = segment.rows,
                        .fields = segment.fields,
                        .metrics = segment.metrics});
  }
  return segments;
}

void answer_native(Broker& broker, Ticker& ticker, HttpExchange& exchange) {
  if (ascii_lower(exchange.header("Content-Type")).contains("smile")) {
    fail(ErrorKind::kUnsupported, "Ogham does not read Smile. Send the query as application/json.");
  }
  const std::string body_text = exchange.read_body();
  const boost::json::value body = parse_json(body_text, "The body");
  const JsonField spec(&body, "");
  QueryOptions options = read_query_options(spec["context"], "queryId");
  options.caller = exchange.caller();
  exchange.add_header("X-Druid-Query-Id", options.id);

  BrokerQuery query(broker, options, body_text);
  const native::Host host = {.catalog = query,
                             .run = std::bind_front(&BrokerQuery::run, &query),
                             .segments = std::bind_front(segments_of, std::cref(query))};
  QueryReply reply(query, exchange, ticker, kJsonMedia);
  reply.send([&](std::string& text) { native::answer(spec, host, text, [&] { reply.pause(); }); });
}

}  // namespace

void add_native_routes(Broker& broker, const std::shared_ptr<Ticker>& ticker, Routes& routes) {
  routes.add("POST", "/druid/v2", [&broker, ticker](HttpExchange& exchange, const std::string&) {
    answer_native(broker, *ticker, exchange);
  });
  // Unlike SQL's, this accepts an id that no query has. It cancels SQL too, as Cube expects.
  routes.add("DELETE", "/druid/v2/*", [&broker](HttpExchange& exchange, const std::string& id) {
    broker.running_queries().cancel(id, *exchange.caller());
    exchange.reply(202, kJsonMedia, "");
  });
}

}  // namespace ogham
