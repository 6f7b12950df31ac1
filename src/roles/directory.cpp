#include "roles/directory.h"

#include <utility>

#include "protocol/push_notices.h"

namespace ogham {

Directory::Directory(Notices notices)
    : notices_(notices), duty_("directory of servers", [this] { run_round(); }) {
  duty_.watch(notices_.members());
  duty_.watch(notices_.leaders());
  duty_.watch(push_host_notices(notices_));
  duty_.start_in_background();
}

void Directory::run_round() {
  std::vector<MemberNotice> members = notices_.members().list();
  std::vector<LeaderNotice> leaders = notices_.leaders().list();
  std::map<std::string, std::string> push_hosts;
  for (const PushHostNotice& host : push_host_notices(notices_).list()) {
    for (const std::string& datasource : host.datasources) push_hosts[datasource] = host.address;
  }
  const std::scoped_lock lock(mutex_);
  members_ = std::move(members);
  leaders_ = std::move(leaders);
  push_hosts_ = std::move(push_hosts);
}

std::vector<MemberNotice> Directory::members() const {
  const std::scoped_lock lock(mutex_);
  return members_;
}

std::optional<std::string> Directory::leader(Leader office) const {
  const std::scoped_lock lock(mutex_);
  const LeaderNotice* latest = nullptr;
  for (const LeaderNotice& notice : leaders_) {
    if (notice.epoch.leader != office) continue;
    if (latest == nullptr || notice.epoch.number > latest->epoch.number) latest = &notice;
  }
  if (latest == nullptr) return std::nullopt;
  return latest->address;
}

std::optional<std::string> Directory::push_host(const std::string& datasource) const {
  const std::scoped_lock lock(mutex_);
  const auto found = push_hosts_.find(datasource);
  return found == push_hosts_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace ogham
