#include "roles/stored_accounts.h"

namespace ogham {
namespace {

// They are one setting, so that a reader never sees a user without its roles.
constexpr std::string_view kKind = "access";
constexpr std::string_view kName = "accounts";

}  // namespace

Accounts read_accounts(MetadataStore& metadata) {
  const std::map<std::string, std::string> settings = metadata.settings(kKind);
  const auto found = settings.find(std::string(kName));
  return found == settings.end() ? Accounts() : parse_accounts(found->second);
}

void save_accounts(const Epoch& epoch, MetadataStore& metadata, const Accounts& accounts) {
  metadata.save_setting(epoch, kKind, kName, format_accounts(accounts));
}

}  // namespace ogham
