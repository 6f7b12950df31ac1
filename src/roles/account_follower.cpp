#include "roles/account_follower.h"

#include <algorithm>
#include <array>
#include <utility>

#include "net/error_reply.h"
#include "net/http_client.h"
#include "roles/stored_accounts.h"

namespace ogham {
namespace {

constexpr std::string_view kCopyPath = "/ogham/internal/v1/accounts";
constexpr Millis kPatienceMillis = 2 * kMillisPerSecond;
constexpr std::array<std::string_view, 3> kRolesWithMetadata = {"broker", "coordinator",
                                                                "overlord"};

bool has_metadata(const MemberNotice& member) {
  return std::ranges::find_first_of(member.roles, kRolesWithMetadata) != member.roles.end();
}

}  // namespace

AccountFollower::AccountFollower(std::string address, Authenticator& authenticator,
                                 MetadataStore* metadata, const Directory& directory,
                                 ServerAccess peers)
    : address_(std::move(address)),
      authenticator_(authenticator),
      metadata_(metadata),
      directory_(directory),
      peers_(std::move(peers)),
      duty_("list of users", [this] { run_round(); }) {
  duty_.watch(account_changes(directory.notices()));
  duty_.watch(directory.notices().leaders());  // The last Overlord may have died before it said.
  if (metadata != nullptr) {
    duty_.start();
  } else {
    duty_.start_in_background();
  }
}

AccountFollower::~AccountFollower() {
  duty_.stop();
  account_progress(directory_.notices()).remove(address_);
}

void AccountFollower::run_round() {
  const Accounts accounts = metadata_ != nullptr ? read_accounts(*metadata_) : ask_peers();
  authenticator_.update(accounts);
  account_progress(directory_.notices()).put(address_, accounts.revision);
}

Accounts AccountFollower::ask_peers() const {
  const HttpCall call = {.path = std::string(kCopyPath),
                         .ignores_proxy = true,
                         .connect_timeout = kPatienceMillis,
                         .silence_timeout = kPatienceMillis};
  std::string trouble = "No Broker, Coordinator or Overlord is running.";
  for (const MemberNotice& member : directory_.members()) {
    if (!has_metadata(member)) continue;
    try {
      const HttpReply reply = HttpClient(peers_.url_of(member.address), "", peers_).send(call);
      if (reply.ok()) return parse_accounts(reply.body);
      trouble = parse_error_reply(reply.status, reply.body).what();
    } catch (const Error& error) {
      trouble = error.what();
    }
  }
  throw Error(ErrorKind::kUnavailable, trouble);
}

void add_account_copy_route(Routes& routes, MetadataStore& metadata) {
  routes.add("GET", kCopyPath, [&](HttpExchange& exchange, const std::string&) {
    exchange.reply(200, kJsonMedia, format_accounts(read_accounts(metadata)));
  });
}

}  // namespace ogham
