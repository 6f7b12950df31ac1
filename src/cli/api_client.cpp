#include "cli/api_client.h"

#include <cstdlib>
#include <utility>

#include "net/auth/secrets.h"
#include "net/error_reply.h"

namespace ogham {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): none is ever set.
  return value != nullptr ? value : "";
}

std::string authorization() {
  if (const std::string token = variable("OGHAM_TOKEN"); !token.empty()) {
    if (token.find_first_of("\r\n") == std::string::npos) return "Bearer " + token;
    fail(ErrorKind::kInvalidInput, "OGHAM_TOKEN has a line break.");
  }
  const std::string user = variable("OGHAM_USER");
  return user.empty() ? "" : basic_authorization(user, variable("OGHAM_PASSWORD"));
}

}  // namespace

HttpClient connect_to(const std::string& url) {
  return HttpClient(url, "Start one with `ogham serve`, or check --url and OGHAM_CA_FILE.",
                    {.ca_file = variable("OGHAM_CA_FILE"), .authorization = authorization()});
}

std::string call_api(HttpClient& client, const HttpCall& call) {
  HttpReply reply = client.send(call);
  if (!reply.ok()) throw parse_error_reply(reply.status, reply.body);
  return std::move(reply.body);
}

}  // namespace ogham
