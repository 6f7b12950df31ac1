#include "cli/api_client.h"

#include <utility>

#include "net/error_reply.h"

namespace ogham {

std::string call_api(HttpClient& client, const HttpCall& call) {
  HttpReply reply = client.send(call);
  if (!reply.ok()) throw parse_error_reply(reply.status, reply.body);
  return std::move(reply.body);
}

}  // namespace ogham
