#include "roles/peon/push/presence.h"

#include <algorithm>

#include "base/random_id.h"

namespace ogham {
namespace {

// The service may grant a shorter session than was asked for.
constexpr Millis kPauseMillisMax = 5 * kMillisPerSecond;

}  // namespace

// The office has no other candidate, not even an earlier run whose session has yet to expire. So
// its term lasts as long as the connection to coordination.
Presence::Presence(Coordination& coordination, Millis session_timeout)
    : pause_max_(std::min(session_timeout / 2, kPauseMillisMax)),
      candidacy_(coordination.stand_for("push-host-" + random_id(), [] {})),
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
