#include "roles/peon/realtime/node_state.h"

#include <new>
#include <utility>

#include <fmt/format.h>

#include "roles/peon/patience.h"

namespace ogham {

LiveRows LiveSequence::rows() const {
  LiveRows rows{.stage = stage};
  for (const auto& [number, slot] : slots) {
    auto& segments = rows.pieces[number];
    segments.reserve(slot.pieces.size());
    // A query that holds the segment holds the piece, whose memory so stays counted.
    for (const LiveSlot::Held& held : slot.pieces)
      segments.emplace_back(held.piece, &held.piece->segment());
  }
  return rows;
}

void LiveSequence::show() const {
  if (posting) posting->update(rows());
}

Errand::Errand(NodeState& node, ChoreQueue& queue, std::function<void()> round)
    : node_(node), round_(std::move(round)), chore_(queue, [this] { run(); }) {}

void Errand::run() {
  if (const std::scoped_lock lock(node_.mutex); node_.failure) return;
  if (const Millis left = pause_ - since_trouble_.millis(); left > 0) {
    chore_.wake(left);
    return;
  }
  std::optional<Error> failure;
  try {
    round_();
    if (pause_ > 0) note_trouble({});
    return;
  } catch (const Error& error) {
    failure = error;
  } catch (const std::bad_alloc&) {
    failure = Error(ErrorKind::kCapacity, "The machine is out of memory.");
  } catch (const std::exception& error) {
    failure = Error(ErrorKind::kInternal, error.what());
  }
  if (may_pass(failure->kind()) || failure->kind() == ErrorKind::kIo) {
    note_trouble(failure->what());
    return;
  }
  if (failure->kind() == ErrorKind::kCancelled && node_.is_stopping) return;
  node_.log(fmt::format("Cannot go on: {}", failure->what()));
  const std::scoped_lock lock(node_.mutex);
  if (!node_.failure) node_.failure = std::move(failure);
}

void Errand::note_trouble(std::string trouble) {
  pause_ = trouble.empty() ? 0 : next_pause(pause_);
  since_trouble_ = {};
  if (pause_ > 0) chore_.wake(pause_);

  std::unique_lock lock(node_.mutex);
  // A message may name a file that is new with each try, so only the first of a spell is logged.
  const bool is_news = trouble.empty() || !node_.troubles.contains(this);
  const std::string sentence = trouble.empty() ? "Going on." : "Waiting: " + trouble;
  if (trouble.empty()) {
    node_.troubles.erase(this);
  } else {
    node_.troubles[this] = std::move(trouble);
  }
  lock.unlock();
  if (is_news) node_.log(sentence);
}

StreamReply NodeState::call(StreamCall::Request request) const {
  StreamCall call{.stream = options.stream, .owner = options.owner, .request = std::move(request)};
  return std::get<StreamReply>(
      workshop.resources.call_overlord({.task_id = options.task_id, .request = std::move(call)}));
}

void NodeState::log(std::string_view sentence) const {
  if (options.log) options.log(sentence);
}

}  // namespace ogham
