#pragma once

#include <string>

#include "backends/metadata/metadata_store.h"
#include "net/auth/authenticator.h"
#include "net/routes.h"
#include "net/server_access.h"
#include "roles/directory.h"

namespace ogham {

/// Keeps a process's Authenticator as the metadata store has the users. A process without the store
/// asks any that has it. Through an outage it goes on from what it last knew.
class AccountFollower {
 public:
  /// `metadata` may be null. If it is not, the users are known by the end of construction, or that
  /// throws kUnavailable.
  AccountFollower(std::string address, Authenticator& authenticator, MetadataStore* metadata,
                  const Directory& directory, ServerAccess peers);
  ~AccountFollower();

 private:
  void run_round();
  Accounts ask_peers() const;

  std::string address_;
  Authenticator& authenticator_;
  MetadataStore* metadata_;
  const Directory& directory_;
  ServerAccess peers_;
  Duty duty_;
};

/// Where the followers of other processes ask.
void add_account_copy_route(Routes& routes, MetadataStore& metadata);

}  // namespace ogham
