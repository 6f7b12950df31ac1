#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "net/http_exchange.h"
#include "net/ticker.h"
#include "roles/broker/broker_query.h"

namespace ogham {

/// Sends a query's result to its client as it is written, whichever language it came in. The
/// query is cancelled if the client goes away.
class QueryReply {
 public:
  /// The arguments outlive this.
  QueryReply(BrokerQuery& query, HttpExchange& exchange, Ticker& ticker,
             std::string_view content_type);

  /// `write` plans and runs the query, appends to the text and calls pause() between batches. It
  /// is called again if the view proves outdated before anything has been sent.
  void send(const std::function<void(std::string& text)>& write);

  /// Looks at the cancellation, and sends the text if there is enough of it.
  void pause();

 private:
  void begin();

  BrokerQuery& query_;
  HttpExchange& exchange_;
  std::string_view content_type_;
  Ticker::Subscription watching_client_;
  std::string text_;
  bool begun_ = false;
};

}  // namespace ogham
