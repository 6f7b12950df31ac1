#include "roles/router/push_router.h"

#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "ingest/task_spec.h"
#include "net/auth/caller.h"

namespace ogham {
namespace {

bool asks_to_abandon(const HttpExchange& exchange) {
  return exchange.method() == "POST" && exchange.path().size() == kPushDatasourceSegment + 2 &&
         exchange.path().back() == "abandon";
}

}  // namespace

PushRouter::PushRouter(std::string address, HttpHandler* local, OverlordCaller call_overlord,
                       const Directory& directory, Forwarder& forwarder)
    : address_(std::move(address)),
      local_(local),
      call_overlord_(std::move(call_overlord)),
      directory_(directory),
      forwarder_(forwarder) {
  own_routes_.add("GET", kPushPath,
                  [this](HttpExchange& exchange, const auto&) { list_logs(exchange); });
}

void PushRouter::route(HttpExchange& exchange, bool may_forward) {
  try {
    if (exchange.path().size() == kPushDatasourceSegment) {
      own_routes_.handle(exchange);
      return;
    }
    check_datasource_name(exchange.path()[kPushDatasourceSegment]);
    if (may_forward) {
      take_to_owner(exchange);
    } else if (local_ != nullptr) {
      local_->handle(exchange);
    } else {
      fail(ErrorKind::kNotFound,
           "This process has no MiddleManager. Send the request to one, or to a Router.");
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCapacity || error.kind() == ErrorKind::kUnavailable) {
      exchange.add_header("Retry-After", "1");
    }
    throw;
  }
}

void PushRouter::list_logs(HttpExchange& exchange) {
  const StreamReply places = call_about_stream(call_overlord_, {.request = ListLogs()});
  boost::json::array logs;
  for (const LogPlace& place : std::get<std::vector<LogPlace>>(places)) {
    if (exchange.caller()->may_read(place.datasource)) logs.push_back(describe_log(place));
  }
  exchange.reply(200, kJsonMedia, boost::json::serialize(logs));
}

void PushRouter::take_to_owner(HttpExchange& exchange) {
  const std::string& datasource = exchange.path()[kPushDatasourceSegment];
  std::optional<std::string> owner = directory_.push_host(datasource);
  if (!owner) {
    const LogPlace place = locate_log(call_overlord_, exchange);
    if (place.address.empty()) {
      if (!asks_to_abandon(exchange)) fail_owner_down(place);
      const AbandonLog request = {.datasource = datasource, .log = place.log};
      const StreamReply abandoned = call_about_stream(call_overlord_, {.request = request});
      reply_with_loss(exchange, std::get<AbandonedLog>(abandoned));
      return;
    }
    owner = place.address;
  }
  if (local_ != nullptr && owner == address_) {
    local_->handle(exchange);
  } else {
    forwarder_.to_push_host(*owner, exchange);
  }
}

}  // namespace ogham
