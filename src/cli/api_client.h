#pragma once

#include <string>
#include <string_view>

#include "net/http_client.h"

namespace ogham {

/// For a client of the server that --url names.
constexpr std::string_view kNoServerAdvice = "Start one with `ogham serve`, or check --url.";

/// Sends `call` and returns the reply's body. Any status but success throws an Error with the
/// server's own message and, for a mistake in SQL, its position.
std::string call_api(HttpClient& client, const HttpCall& call);

}  // namespace ogham
