#pragma once

#include <map>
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

  Notices notices() const { return notices_; }

  /// In order of address.
  std::vector<MemberNotice> members() const;

  /// The address of the leader, if there is one.
  std::optional<std::string> leader(Leader office) const;

  /// The address of a MiddleManager that announces the datasource's push log, if one does.
  std::optional<std::string> push_host(const std::string& datasource) const;

 private:
  void run_round();

  Notices notices_;
  mutable std::mutex mutex_;
  std::vector<MemberNotice> members_;
  std::vector<LeaderNotice> leaders_;
  std::map<std::string, std::string> push_hosts_;  // By datasource.
  Duty duty_;
};

}  // namespace ogham
