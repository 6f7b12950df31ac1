#include "roles/push_api.h"

#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/error.h"

namespace ogham {

namespace json = boost::json;

StreamReply call_about_stream(const OverlordCaller& call_overlord, StreamCall call) {
  return std::get<StreamReply>(call_overlord({.request = std::move(call)}));
}

LogPlace locate_log(const OverlordCaller& call_overlord, const HttpExchange& exchange) {
  const std::vector<std::string>& path = exchange.path();
  const bool pushes = exchange.method() == "POST" && path.size() == kPushDatasourceSegment + 1;
  const bool sets_spec = exchange.method() == "PUT" && path.size() == kPushDatasourceSegment + 2 &&
                         path.back() == "spec";
  const LocateLog request = {.datasource = path.at(kPushDatasourceSegment),
                             .creates = pushes || sets_spec};
  return std::get<LogPlace>(call_about_stream(call_overlord, {.request = request}));
}

void fail_owner_down(const LogPlace& place) {
  fail(ErrorKind::kUnavailable,
       "The MiddleManager that has the log of {} is down. Start it again, on the data folder whose "
       "push/id is {}. If that is lost for good, POST {}/DATASOURCE/abandon gives up the "
       "unpublished rows.",
       place.datasource, place.disk, kPushPath);
}

json::object describe_log(const LogPlace& place) {
  return {{"dataSource", place.datasource},
          {"log", place.log},
          {"disk", place.disk},
          {"host", place.address.empty() ? json::value() : json::value(place.address)}};
}

void reply_with_loss(HttpExchange& exchange, const AbandonedLog& abandoned) {
  json::object reply = describe_log(abandoned.place);
  reply["lostSequences"] = abandoned.lost_sequences;
  reply["firstLostPosition"] = abandoned.first_lost_position;
  reply["message"] =
      abandoned.lost_sequences == 0
          ? "Every batch had been published, so nothing is lost."
          : fmt::format(
                "The batches from position {} on were not published, and are lost with their "
                "idempotency keys. If the disk returns, they are kept in its push/abandoned "
                "folder.",
                abandoned.first_lost_position);
  exchange.reply(200, kJsonMedia, json::serialize(reply));
}

}  // namespace ogham
