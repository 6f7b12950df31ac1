#pragma once

#include <functional>
#include <string_view>

#include <boost/json/fwd.hpp>

#include "net/http_exchange.h"
#include "protocol/task_calls.h"

// What Routers and the hosts of push logs share.

namespace ogham {

/// The datasource is the next segment of the path, and then what is asked of it, if not a push.
constexpr std::string_view kPushPath = "/ogham/v1/ingest";
constexpr std::size_t kPushDatasourceSegment = 3;

/// One try at a call that is no task's.
StreamReply call_about_stream(const OverlordCaller& call_overlord, StreamCall call);

/// Asks the Overlord about the request's datasource. A push or a new spec gives it a log.
LogPlace locate_log(const OverlordCaller& call_overlord, const HttpExchange& exchange);

[[noreturn]] void fail_owner_down(const LogPlace& place);

boost::json::object describe_log(const LogPlace& place);
void reply_with_loss(HttpExchange& exchange, const AbandonedLog& abandoned);

}  // namespace ogham
