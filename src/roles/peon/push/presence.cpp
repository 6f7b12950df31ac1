#include "roles/peon/push/presence.h"

namespace ogham {

// The office has no other candidate, so its term lasts as long as the connection to coordination.
Presence::Presence(Coordination& coordination, const std::string& disk, Millis pause_max)
    : pause_max_(pause_max),
      candidacy_(coordination.stand_for("push-host-" + disk, [] {})),
      ticks_(ticker_, [this] { spell(); }) {}

std::optional<Presence::Spell> Presence::spell() {
  const std::optional<std::uint64_t> term = candidacy_->term();
  const std::scoped_lock lock(mutex_);
  if (since_running_.millis() >= pause_max_) ++pauses_;
  since_running_ = {};
  if (!term) return std::nullopt;
  return Spell{.term = *term, .pauses = pauses_};
}

}  // namespace ogham
