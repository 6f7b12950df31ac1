#include "roles/router/session_routes.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "formats/json_field.h"
#include "net/auth/accounts.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::string_view kPath = "/ogham/v1/session";

void set_cookie(HttpExchange& exchange, std::string_view value, Millis lifetime) {
  const bool is_secure =
      exchange.scheme() == "https" || exchange.header("Origin").starts_with("https:");
  exchange.add_header(
      "Set-Cookie",
      fmt::format("{}={}; Max-Age={}; Path=/; HttpOnly; SameSite=Strict{}", kSessionCookie, value,
                  lifetime / kMillisPerSecond, is_secure ? "; Secure" : ""));
}

void describe(HttpExchange& exchange, const Authenticator& authenticator, const Caller& caller) {
  json::object session = {{"authentication", authenticator.is_enabled()},
                          {"user", nullptr},
                          {"rights", rights_json(caller.rights)}};
  if (!caller.name.empty()) session["user"] = caller.name;
  exchange.add_header("Cache-Control", "no-store");
  exchange.reply(200, kJsonMedia, json::serialize(session));
}

void sign_in(HttpExchange& exchange, Authenticator& authenticator) {
  if (!authenticator.is_enabled()) {
    fail(ErrorKind::kInvalidInput, "There is nothing to sign in to, as auth.enabled is not set.");
  }
  const json::value body = parse_json(exchange.read_body(), "The body");
  const JsonField given(&body, "");
  check_fields(given, {"user", "password"});
  const std::string password = given["password"].secret_text();
  const std::string user = given["user"].text();
  set_cookie(exchange, authenticator.start_session(user, password), kSessionMillis);
  exchange.set_caller(authenticator.find(user));
  describe(exchange, authenticator, *exchange.caller());
}

}  // namespace

void add_session_routes(Routes& routes, Authenticator& authenticator) {
  routes.add("GET", kPath, [&](HttpExchange& exchange, const std::string&) {
    describe(exchange, authenticator, *exchange.caller());
  });
  routes.add("POST", kPath,
             [&](HttpExchange& exchange, const std::string&) { sign_in(exchange, authenticator); });
  routes.add("DELETE", kPath, [&](HttpExchange& exchange, const std::string&) {
    set_cookie(exchange, "", 0);
    describe(exchange, authenticator, Caller());
  });
}

}  // namespace ogham
