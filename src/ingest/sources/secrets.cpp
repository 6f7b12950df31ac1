#include "ingest/sources/secrets.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>
#include <re2/re2.h>

#include "base/error.h"
#include "formats/excerpt.h"
#include "ingest/kafka/consumer_properties.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::string_view kSecretKeys =
    "httpAuthenticationPassword|accessKeyId|secretAccessKey|sessionToken";

void redact(json::value& value) {
  static const RE2 kKey(kSecretKeys);
  if (json::string* text = value.if_string()) *text = redact_text(std::string(*text));
  if (json::array* items = value.if_array()) std::ranges::for_each(*items, redact);
  if (!value.is_object()) return;
  for (auto& member : value.get_object()) {
    const json::value& given = member.value();
    const bool names_variable = given.is_object() && !given.get_object().contains("password");
    if (RE2::FullMatch(member.key(), kKey) && !given.is_null() && !names_variable) {
      member.value() = kRedacted;
    } else {
      redact(member.value());
    }
  }
}

}  // namespace

std::string read_allowed_variable(const std::string& name, std::span<const std::string> allowed) {
  if (!std::ranges::contains(allowed, name)) {
    fail(ErrorKind::kForbidden,
         "A spec may not read the environment variable {}. List it in server.allow_env, on "
         "Overlords and MiddleManagers.",
         excerpt(name));
  }
  const char* value =
      std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): none is ever set.
  if (value != nullptr) return value;
  fail(ErrorKind::kInvalidInput,
       "The environment variable {} is not set. Overlords and MiddleManagers need it.", name);
}

SpecSecret::SpecSecret(const JsonField& given) {
  if (given.is_null()) return;
  const std::string type = given.is_object() ? given["type"].text_or("default") : "default";
  if (type != "default" && type != "environment")
    given["type"].unsupported("default or environment");
  names_variable_ = type == "environment";
  const JsonField field =
      given.is_object() ? given[names_variable_ ? "variable" : "password"] : given;
  text_ = field.secret_text();
  if (text_ == kRedacted) field.invalid("was hidden when the task was shown; give it again");
}

std::string SpecSecret::reveal(const FileAccess& access) const {
  std::string secret = names_variable_ ? read_allowed_variable(text_, access.variables) : text_;
  // It may go into a header.
  if (std::ranges::any_of(secret, [](unsigned char c) { return std::iscntrl(c) != 0; })) {
    fail(ErrorKind::kInvalidInput, "A password or a key has a line break or a control character.");
  }
  return secret;
}

std::string redact_text(std::string text) {
  constexpr std::string_view kString = R"re("(?:[^"\\]|\\.)*(?:"|\\?$))re";
  static const std::string kObject = fmt::format(R"re(\{{(?:{}|[^"}}])*(?:\}}|$))re", kString);
  static const RE2 kMember(
      fmt::format(R"re(("(?:{})"\s*:\s*)(?:{}|{}))re", kSecretKeys, kString, kObject));
  RE2::GlobalReplace(&text, kMember, fmt::format(R"(\1"{}")", kRedacted));
  return text;
}

std::string redact_task(std::string_view task_json) {
  json::value task = parse_json(task_json, "The task");
  const json::value whole = task;
  redact(task);
  return task == whole ? std::string(task_json) : json::serialize(task);
}

}  // namespace ogham
