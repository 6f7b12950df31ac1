#include "roles/overlord/account_routes.h"

#include <algorithm>
#include <mutex>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/ranges.h>

#include "base/time_text.h"
#include "formats/json_field.h"
#include "net/auth/secrets.h"
#include "roles/stored_accounts.h"
#include "roles/wait_while.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr Millis kDeliveryPatienceMillis = 5 * kMillisPerSecond;

template <typename Entry>
Entry& entry_in(std::map<std::string, Entry>& entries, std::string_view kind,
                const std::string& name) {
  const auto found = entries.find(name);
  if (found == entries.end()) fail(ErrorKind::kNotFound, "There is no {} {}.", kind, name);
  return found->second;
}

json::object shown_role(const std::string& name, const Rights& rights) {
  json::object shown = rights_json(rights);
  shown["name"] = name;
  return shown;
}

json::object shown_token(const std::string& name, const ApiToken& token) {
  json::object shown = {
      {"name", name}, {"created", format_iso_time(token.created_at)}, {"expires", nullptr}};
  if (token.expires_at) shown["expires"] = format_iso_time(*token.expires_at);
  return shown;
}

json::object shown_user(const std::string& name, const User& user) {
  json::array tokens;
  for (const auto& [token_name, token] : user.tokens) {
    tokens.push_back(shown_token(token_name, token));
  }
  return {{"name", name},
          {"roles", json::array(user.roles.begin(), user.roles.end())},
          {"hasPassword", !user.password_hash.empty()},
          {"tokens", std::move(tokens)}};
}

std::string hash_of_new_password(const JsonField& given) {
  check_password("password", given.secret_text());
  return hash_password(given.text());
}

/// Each method answers a route, and takes the name in its path. Thread-safe.
class AccountDesk {
 public:
  AccountDesk(const Epoch& epoch, MetadataStore& metadata, Notices notices,
              Authenticator& authenticator)
      : epoch_(epoch), metadata_(metadata), notices_(notices), authenticator_(authenticator) {}

  json::value list_roles(HttpExchange& /*exchange*/, const std::string& /*name*/) {
    json::array listed;
    for (const auto& [name, rights] : read_accounts(metadata_).roles) {
      listed.push_back(shown_role(name, rights));
    }
    return listed;
  }

  json::value get_role(HttpExchange& /*exchange*/, const std::string& name) {
    Accounts accounts = read_accounts(metadata_);
    return shown_role(name, entry_in(accounts.roles, "role", name));
  }

  json::value put_role(HttpExchange& exchange, const std::string& name) {
    check_account_name("A role's name", name);
    const json::value body = parse_json(exchange.read_body(), "The body");
    const Rights rights = parse_rights(JsonField(&body, ""));
    exchange.set_subject(json::serialize(rights_json(rights)));
    change([&](Accounts& accounts) { accounts.roles[name] = rights; });
    return shown_role(name, rights);
  }

  json::value delete_role(HttpExchange& /*exchange*/, const std::string& name) {
    change([&](Accounts& accounts) {
      entry_in(accounts.roles, "role", name);
      for (const auto& [holder, user] : accounts.users) {
        if (!std::ranges::contains(user.roles, name)) continue;
        fail(ErrorKind::kConflict, "User {} has the role {}. Take it away first.", holder, name);
      }
      accounts.roles.erase(name);
    });
    return json::object{{"name", name}};
  }

  json::value list_users(HttpExchange& /*exchange*/, const std::string& /*name*/) {
    json::array listed;
    for (const auto& [name, user] : read_accounts(metadata_).users) {
      listed.push_back(shown_user(name, user));
    }
    return listed;
  }

  json::value get_user(HttpExchange& /*exchange*/, const std::string& name) {
    Accounts accounts = read_accounts(metadata_);
    return shown_user(name, entry_in(accounts.users, "user", name));
  }

  json::value put_user(HttpExchange& exchange, const std::string& name) {
    check_is_stored(name);
    const json::value body = parse_json(exchange.read_body(), "The body");
    const JsonField given(&body, "");
    check_fields(given, {"password", "roles"});
    const bool sets_password = !given["password"].is_null();
    const std::string hash = sets_password ? hash_of_new_password(given["password"]) : "";
    json::object shown;
    change([&](Accounts& accounts) {
      User& user = accounts.users[name];
      if (sets_password) user.password_hash = hash;
      if (!given["roles"].is_null()) user.roles = given["roles"].texts();
      for (const std::string& role : user.roles) entry_in(accounts.roles, "role", role);
      shown = shown_user(name, user);
      exchange.set_subject(fmt::format("roles [{}]{}", fmt::join(user.roles, ", "),
                                       sets_password ? " and a new password" : ""));
    });
    return shown;
  }

  json::value delete_user(HttpExchange& /*exchange*/, const std::string& name) {
    check_is_stored(name);
    change([&](Accounts& accounts) {
      entry_in(accounts.users, "user", name);
      accounts.users.erase(name);
    });
    return json::object{{"name", name}};
  }

  json::value put_password(HttpExchange& exchange, const std::string& name) {
    if (exchange.caller()->name != name) {
      fail(ErrorKind::kForbidden, "This route changes only the caller's own password.");
    }
    check_is_stored(name);
    const json::value body = parse_json(exchange.read_body(), "The body");
    const JsonField given(&body, "");
    check_fields(given, {"currentPassword", "password"});
    authenticator_.start_session(name, given["currentPassword"].secret_text());
    const std::string hash = hash_of_new_password(given["password"]);
    change(
        [&](Accounts& accounts) { entry_in(accounts.users, "user", name).password_hash = hash; });
    return json::object{{"name", name}};
  }

  json::value add_token(HttpExchange& exchange, const std::string& user) {
    check_is_stored(user);
    const json::value body = parse_json(exchange.read_body(), "The body");
    const JsonField given(&body, "");
    check_fields(given, {"name", "expires"});
    const std::string name = given["name"].text();
    check_account_name("A token's name", name);
    const std::string secret = std::string(kTokenPrefix) + random_secret();
    ApiToken token = {.digest = digest_of(secret), .created_at = current_time()};
    if (!given["expires"].is_null()) token.expires_at = given["expires"].time();
    exchange.set_subject("token " + name);
    change([&](Accounts& accounts) {
      if (entry_in(accounts.users, "user", user).tokens.emplace(name, token).second) return;
      fail(ErrorKind::kConflict, "User {} has a token {} already.", user, name);
    });
    json::object shown = shown_token(name, token);
    shown["token"] = secret;
    return shown;
  }

  json::value delete_token(HttpExchange& exchange, const std::string& user) {
    const std::string& name = exchange.path().back();
    change([&](Accounts& accounts) {
      auto& tokens = entry_in(accounts.users, "user", user).tokens;
      entry_in(tokens, "token", name);
      tokens.erase(name);
    });
    return json::object{{"name", name}};
  }

 private:
  static void check_is_stored(const std::string& user) {
    check_account_name("A user's name", user);
    if (user != kAdminName) return;
    fail(ErrorKind::kInvalidInput,
         "The user admin comes from auth.admin_password. Add another, with a role that has the "
         "right \"admin\".");
  }

  void change(const std::function<void(Accounts&)>& edit) {
    std::unique_lock lock(mutex_);
    Accounts accounts = read_accounts(metadata_);
    edit(accounts);
    ++accounts.revision;
    save_accounts(epoch_, metadata_, accounts);
    account_changes(notices_).put("latest", accounts.revision);
    lock.unlock();

    const auto lags = [&](std::int64_t known) { return known < accounts.revision; };
    wait_while([&] { return std::ranges::any_of(account_progress(notices_).list(), lags); },
               kDeliveryPatienceMillis);
  }

  Epoch epoch_;
  MetadataStore& metadata_;
  Notices notices_;
  Authenticator& authenticator_;
  std::mutex mutex_;
};

}  // namespace

void add_account_routes(Routes& routes, const Epoch& epoch, MetadataStore& metadata,
                        Notices notices, Authenticator& authenticator) {
  const auto desk = std::make_shared<AccountDesk>(epoch, metadata, notices, authenticator);
  const auto add = [&](const char* method, const std::string& pattern,
                       json::value (AccountDesk::*answer)(HttpExchange&, const std::string&)) {
    routes.add(method, "/ogham/v1/" + pattern,
               [=](HttpExchange& exchange, const std::string& name) {
                 exchange.reply(200, kJsonMedia,
                                json::serialize(std::invoke(answer, *desk, exchange, name)));
               });
  };
  add("GET", "roles", &AccountDesk::list_roles);
  add("GET", "roles/*", &AccountDesk::get_role);
  add("PUT", "roles/*", &AccountDesk::put_role);
  add("DELETE", "roles/*", &AccountDesk::delete_role);
  add("GET", "users", &AccountDesk::list_users);
  add("GET", "users/*", &AccountDesk::get_user);
  add("PUT", "users/*", &AccountDesk::put_user);
  add("DELETE", "users/*", &AccountDesk::delete_user);
  add("PUT", "users/*/password", &AccountDesk::put_password);
  add("POST", "users/*/tokens", &AccountDesk::add_token);
  add("DELETE", "users/*/tokens/*", &AccountDesk::delete_token);
}

}  // namespace ogham
