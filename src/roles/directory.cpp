#include "roles/directory.h"

#include <utility>

namespace ogham {

Directory::Directory(Notices notices)
    : notices_(notices), duty_("directory of servers", [this] { run_round(); }) {
  duty_.watch(notices_.members());
  duty_.watch(notices_.leaders());
  duty_.start_in_background();
}

void Directory::run_round() {
  std::vector<MemberNotice> members = notices_.members().list();
  std::vector<LeaderNotice> leaders = notices_.leaders().list();
  const std::scoped_lock lock(mutex_);
  members_ = std::move(members);
  leaders_ = std::move(leaders);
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

}  // namespace ogham
