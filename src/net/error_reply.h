#pragma once

#include <exception>
#include <string>

#include "base/error.h"

namespace ogham {

/// Any exception as an Error: itself if it is one, and otherwise a lack of memory or a bug.
Error as_error(const std::exception& exception);

int http_status(ErrorKind kind);

/// The errorCode of its JSON.
std::string_view error_code(ErrorKind kind);

/// Druid's error JSON.
std::string error_json(const Error& error);

/// The Error in a reply that error_json() wrote. Any other reply is quoted in the message.
Error parse_error_reply(int status, const std::string& body);

}  // namespace ogham
