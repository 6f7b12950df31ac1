#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "protocol/notices.h"
#include "roles/duty.h"

namespace ogham {

/// The processes of the cluster and its leaders, as last known: an outage of coordination changes
/// nothing here. Thread-safe.
class Directory {
 public:
  explicit Directory(Notices notices);

  /// In order of address.
  std::vector<MemberNotice> members() const;

  /// The address of the leader, if there is one.
  std::optional<std::string> leader(Leader office) const;

 private:
  void run_round();

  Notices notices_;
  mutable std::mutex mutex_;
  std::vector<MemberNotice> members_;
  std::vector<LeaderNotice> leaders_;
  Duty duty_;
};

}  // namespace ogham
