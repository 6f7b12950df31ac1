#include "roles/peon/push/stream_owner.h"

#include <utility>

#include "base/error.h"

namespace ogham {

StreamOwner::StreamOwner(LogPlace place, OverlordCaller call_overlord, Presence& presence)
    : place_(std::move(place)), call_overlord_(std::move(call_overlord)), presence_(presence) {}

StreamReply StreamOwner::call(StreamCall::Request request) {
  const bool confirms = std::holds_alternative<ConfirmOwner>(request) ||
                        std::holds_alternative<ResumeStream>(request);
  const std::optional<Presence::Spell> spell = presence_.spell();
  try {
    StreamReply reply = call_about_stream(
        call_overlord_,
        {.stream = place_.stream, .owner = place_.owner(), .request = std::move(request)});
    reaches_overlord_ = true;
    const std::scoped_lock lock(mutex_);
    if (confirms) confirmed_in_ = spell;
    return reply;
  } catch (const Error& error) {
    reaches_overlord_ = error.kind() != ErrorKind::kUnavailable;
    throw;
  }
}

bool StreamOwner::is_sure() {
  const std::optional<Presence::Spell> spell = presence_.spell();
  const std::scoped_lock lock(mutex_);
  return spell && spell == confirmed_in_;
}

void StreamOwner::make_sure() {
  if (!is_sure()) call(ConfirmOwner());
}

bool StreamOwner::has_doubt_to_settle() {
  return presence_.spell() && !is_sure();
}

}  // namespace ogham
