#include "net/error_reply.h"

#include <algorithm>
#include <array>
#include <new>

#include <boost/json.hpp>
#include <fmt/format.h>

#include "base/number_text.h"

namespace ogham {
namespace {

namespace json = boost::json;

/// How Druid reports a kind of error. Clients match on `error` to decide whether to retry.
struct Presentation {
  ErrorKind kind;
  int status;
  std::string_view error;
  std::string_view code;
  std::string_view persona;
  std::string_view category;
};

constexpr std::string_view kGeneral = "druidException";

constexpr std::array kPresentations = std::to_array<Presentation>({
    {ErrorKind::kInvalidInput, 400, kGeneral, "invalidInput", "USER", "INVALID_INPUT"},
    {ErrorKind::kNotFound, 404, kGeneral, "notFound", "USER", "NOT_FOUND"},
    {ErrorKind::kConflict, 409, kGeneral, "conflict", "USER", "CONFLICT"},
    {ErrorKind::kForbidden, 403, kGeneral, "forbidden", "USER", "FORBIDDEN"},
    {ErrorKind::kUnsupported, 501, "Unsupported operation", "unsupported", "USER", "UNSUPPORTED"},
    {ErrorKind::kResourceLimit, 400, "Resource limit exceeded", "resourceLimit", "USER",
     "INVALID_INPUT"},
    {ErrorKind::kCapacity, 429, "Query capacity exceeded", "capacity", "OPERATOR",
     "CAPACITY_EXCEEDED"},
    {ErrorKind::kTimeout, 504, "Query timeout", "timeout", "USER", "TIMEOUT"},
    {ErrorKind::kCancelled, 500, "Query cancelled", "cancelled", "USER", "CANCELED"},
    {ErrorKind::kUnavailable, 503, kGeneral, "unavailable", "OPERATOR", "SERVICE_UNAVAILABLE"},
    {ErrorKind::kIo, 500, kGeneral, "io", "OPERATOR", "RUNTIME_FAILURE"},
    {ErrorKind::kCorrupt, 500, kGeneral, "corrupt", "OPERATOR", "RUNTIME_FAILURE"},
    {ErrorKind::kInternal, 500, "Unknown exception", "internal", "DEVELOPER", "DEFENSIVE"},
});

/// The last presentation stands in for any that is not listed.
template <typename Key>
const Presentation& presentation(Key key, Key Presentation::* field) {
  return *std::ranges::find(kPresentations.begin(), kPresentations.end() - 1, key, field);
}

std::string_view string_at(const json::value& root, std::string_view pointer) {
  boost::system::error_code missing;
  const json::value* found = root.find_pointer(pointer, missing);
  return found != nullptr && found->is_string() ? found->get_string().subview() : "";
}

}  // namespace

Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) {
    return {ErrorKind::kResourceLimit, "The machine ran out of memory. Lower --memory."};
  }
  return {ErrorKind::kInternal,
          fmt::format("Internal error: {}. Please report this as a bug.", exception.what())};
}

int http_status(ErrorKind kind) {
  return presentation(kind, &Presentation::kind).status;
}

std::string_view error_code(ErrorKind kind) {
  return presentation(kind, &Presentation::kind).code;
}

std::string error_json(const Error& error) {
  const Presentation& shown = presentation(error.kind(), &Presentation::kind);
  json::object context;
  if (const auto& position = error.position()) {
    context = {{"sourceType", "sql"},
               {"line", std::to_string(position->line)},
               {"column", std::to_string(position->column)}};
  }
  return json::serialize(json::object{{"error", shown.error},
                                      {"errorCode", shown.code},
                                      {"persona", shown.persona},
                                      {"category", shown.category},
                                      {"errorMessage", error.what()},
                                      {"errorClass", nullptr},
                                      {"host", nullptr},
                                      {"context", std::move(context)}});
}

Error parse_error_reply(int status, const std::string& body) {
  boost::system::error_code not_json;
  const json::value root = json::parse(body, not_json, {}, {.allow_invalid_utf8 = true});
  const std::string message(string_at(root, "/errorMessage"));
  if (message.empty()) {
    return {ErrorKind::kUnavailable,
            fmt::format("The server answered with status {}: {}", status, body.substr(0, 200))};
  }
  std::optional<TextPosition> position;
  const auto line = parse_long(string_at(root, "/context/line"));
  const auto column = parse_long(string_at(root, "/context/column"));
  if (line && column) {
    position = {.line = static_cast<int>(*line), .column = static_cast<int>(*column)};
  }
  return {presentation(string_at(root, "/errorCode"), &Presentation::code).kind, message, position};
}

}  // namespace ogham
