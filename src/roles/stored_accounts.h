#pragma once

#include <cstdint>

#include "backends/metadata/metadata_store.h"
#include "net/auth/accounts.h"
#include "protocol/notices.h"

namespace ogham {

Accounts read_accounts(MetadataStore& metadata);
void save_accounts(const Epoch& epoch, MetadataStore& metadata, const Accounts& accounts);

/// The Overlord puts each revision that it makes here, to wake the other processes.
inline NoticeFolder<std::int64_t> account_changes(Notices notices) {
  return {notices.coordination(), "account-changes"};
}

/// The revision that each process has.
inline NoticeFolder<std::int64_t> account_progress(Notices notices) {
  return {notices.coordination(), "account-progress"};
}

}  // namespace ogham
