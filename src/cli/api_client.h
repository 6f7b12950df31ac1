#pragma once

#include <string>

#include "net/http_client.h"

namespace ogham {

/// A client of the server that --url names, with the credentials in the environment.
HttpClient connect_to(const std::string& url);

/// Sends `call` and returns the reply's body. Any status but success throws an Error with the
/// server's own message and, for a mistake in SQL, its position.
std::string call_api(HttpClient& client, const HttpCall& call);

}  // namespace ogham
