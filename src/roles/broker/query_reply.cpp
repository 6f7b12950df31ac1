#include "roles/broker/query_reply.h"

#include <cstddef>
#include <utility>

namespace ogham {
namespace {

// A smaller result goes out in one write, and an error before this much still gets its status.
constexpr std::size_t kPieceBytes = 256 * 1024;

}  // namespace

QueryReply::QueryReply(BrokerQuery& query, HttpExchange& exchange, Ticker& ticker,
                       std::string_view content_type)
    : query_(query),
      exchange_(exchange),
      content_type_(content_type),
      watching_client_(ticker, [&query, &exchange] {
        if (exchange.client_gone()) query.cancellation().cancel();
      }) {}

void QueryReply::send(const std::function<void(std::string& text)>& write) {
  const auto rewind = [&] {
    text_.clear();
    return !begun_;
  };
  query_.work([&] { write(text_); }, rewind);
  begin();
  exchange_.reply(200, content_type_, text_);
}

void QueryReply::pause() {
  query_.cancellation().check();
  if (text_.size() < kPieceBytes) return;
  begin();
  exchange_.send_piece(content_type_, text_);
  text_.clear();
}

void QueryReply::begin() {
  if (std::exchange(begun_, true)) return;
  const std::string missing = query_.missing_segments().close();
  if (!missing.empty()) exchange_.add_header("X-Druid-Response-Context", missing);
}

}  // namespace ogham
