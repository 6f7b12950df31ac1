#include "net/auth/accounts.h"

#include <algorithm>
#include <cctype>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/json/value_from.hpp>
#include <fmt/ranges.h>

#include "formats/json_field.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::size_t kNameBytesMax = 128;
constexpr std::size_t kPasswordBytesMin = 8;
constexpr std::size_t kPasswordBytesMax = 1024;

json::object user_json(const User& user) {
  json::object tokens;
  for (const auto& [name, token] : user.tokens) {
    tokens[name] = {{"digest", token.digest},
                    {"createdAt", token.created_at},
                    {"expiresAt", token.expires_at ? *token.expires_at : json::value()}};
  }
  return {{"passwordHash", user.password_hash},
          {"roles", json::value_from(user.roles)},
          {"tokens", std::move(tokens)}};
}

User parse_user(const JsonField& given) {
  User user = {.password_hash = given["passwordHash"].text(), .roles = given["roles"].texts()};
  for (const std::string& name : given["tokens"].field_names()) {
    const JsonField stored = given["tokens"][name];
    ApiToken& token = user.tokens[name];
    token = {.digest = stored["digest"].text(), .created_at = stored["createdAt"].integer()};
    if (!stored["expiresAt"].is_null()) token.expires_at = stored["expiresAt"].integer();
  }
  return user;
}

}  // namespace

std::string format_accounts(const Accounts& accounts) {
  json::object roles;
  for (const auto& [name, rights] : accounts.roles) roles[name] = rights_json(rights);
  json::object users;
  for (const auto& [name, user] : accounts.users) users[name] = user_json(user);
  return json::serialize(json::object{
      {"revision", accounts.revision}, {"roles", std::move(roles)}, {"users", std::move(users)}});
}

Accounts parse_accounts(std::string_view text) {
  const json::value root = parse_json(text, "The list of users");
  const JsonField given(&root, "");
  Accounts accounts = {.revision = given["revision"].integer()};
  for (const std::string& name : given["roles"].field_names()) {
    accounts.roles[name] = parse_rights(given["roles"][name]);
  }
  for (const std::string& name : given["users"].field_names()) {
    accounts.users[name] = parse_user(given["users"][name]);
  }
  return accounts;
}

json::object rights_json(const Rights& rights) {
  return {{"read", json::value_from(rights.read)},
          {"write", json::value_from(rights.write)},
          {"external", rights.external},
          {"monitor", rights.monitor},
          {"admin", rights.admin}};
}

Rights parse_rights(const JsonField& given) {
  check_fields(given, {"read", "write", "external", "monitor", "admin"});
  return {.read = given["read"].texts(),
          .write = given["write"].texts(),
          .external = given["external"].flag_or(false),
          .monitor = given["monitor"].flag_or(false),
          .admin = given["admin"].flag_or(false)};
}

void check_account_name(std::string_view what, std::string_view name) {
  const auto fits = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view("._@-").contains(c);
  };
  if (!name.empty() && name.size() <= kNameBytesMax && std::ranges::all_of(name, fits)) return;
  fail(ErrorKind::kInvalidInput, "{} must be 1 to {} of the letters A to Z, digits and ._@-.", what,
       kNameBytesMax);
}

void check_password(std::string_view what, std::string_view password) {
  if (password.size() >= kPasswordBytesMin && password.size() <= kPasswordBytesMax) return;
  fail(ErrorKind::kInvalidInput, "{} must have {} to {} bytes.", what, kPasswordBytesMin,
       kPasswordBytesMax);
}

void check_fields(const JsonField& given, const std::vector<std::string_view>& known) {
  // Saying what it is instead could show a password.
  if (!given.is_object()) fail(ErrorKind::kInvalidInput, "The body must be a JSON object.");
  for (const std::string& name : given.field_names()) {
    if (std::ranges::contains(known, name)) continue;
    given[name].invalid(fmt::format("is not known. The fields are {}", fmt::join(known, ", ")));
  }
}

}  // namespace ogham
