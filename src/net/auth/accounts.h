#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/fwd.hpp>

#include "base/time.h"
#include "net/auth/caller.h"

namespace ogham {

class JsonField;

/// The user of auth.admin_password, who is not stored.
constexpr std::string_view kAdminName = "admin";

struct ApiToken {
  std::string digest;
  Millis created_at = 0;
  std::optional<Millis> expires_at;
};

struct User {
  std::string password_hash;  // Empty if it has only tokens.
  std::vector<std::string> roles;
  std::map<std::string, ApiToken> tokens;
};

/// All users and roles, as of one change. A plain value.
struct Accounts {
  std::int64_t revision = 0;
  std::map<std::string, Rights> roles;
  std::map<std::string, User> users;
};

/// As the metadata store keeps them.
std::string format_accounts(const Accounts& accounts);
Accounts parse_accounts(std::string_view text);

boost::json::object rights_json(const Rights& rights);
/// Throws kInvalidInput, for a field that it does not know too.
Rights parse_rights(const JsonField& given);

/// These throw kInvalidInput. `what` starts the message, which never holds a password.
void check_account_name(std::string_view what, std::string_view name);
void check_password(std::string_view what, std::string_view password);
void check_fields(const JsonField& given, const std::vector<std::string_view>& known);

}  // namespace ogham
