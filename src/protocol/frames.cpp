#include "protocol/frames.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"

namespace ogham {
namespace {

using Length = std::array<char, sizeof(std::uint64_t)>;

constexpr Millis kHeartbeatMillis = 400;
constexpr Millis kGatheringMillis = 5;
constexpr std::size_t kGatheredBytesMax = 64 * 1024;

// A Broker leaves a reply unread while its client takes the rows before it.
constexpr Millis kSendPatience = kMillisPerHour;

}  // namespace

std::string receive_frame(ReplyBody& reply) {
  Length length{};
  while (length == Length{}) reply.read(length);

  // Room grows only as bytes arrive, whatever the length claims.
  constexpr std::size_t kFirstStepBytes = std::size_t{4} << 20;
  std::string message;
  for (const auto size = std::bit_cast<std::uint64_t>(length); message.size() < size;) {
    const std::size_t start = message.size();
    message.resize(std::min(size, std::max(start * 2, kFirstStepBytes)));
    reply.read(std::span(message).subspan(start));
  }
  return message;
}

FrameSender::FrameSender(HttpExchange& exchange, Ticker& ticker, Cancellation& work)
    : exchange_(exchange), ticks_(ticker, [this, &work] { tick(work); }) {}

void FrameSender::append(std::string_view message) {
  if (ended_) fail(ErrorKind::kCancelled, "The caller stopped reading.");
  const auto length = std::bit_cast<Length>(std::uint64_t{message.size()});
  pending_.append(length.data(), length.size()).append(message);
  exchange_.set_send_patience(kSendPatience);
}

void FrameSender::send(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  append(message);
  if (pending_.size() < kGatheredBytesMax && since_sending_.millis() < kGatheringMillis) return;
  ended_ = true;  // Unless it all goes.
  exchange_.send_piece(kBinaryType, pending_);
  ended_ = false;
  pending_.clear();
  since_sending_ = {};
}

void FrameSender::send_last(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  append(message);
  ended_ = true;
  exchange_.reply(200, kBinaryType, pending_);
}

void FrameSender::tick(Cancellation& work) {
  if (exchange_.client_gone()) {
    work.cancel();
    return;
  }
  // If sending would wait, the caller has something to read and will not miss a heartbeat.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || ended_ || since_sending_.millis() < kHeartbeatMillis || !exchange_.can_send())
    return;
  try {
    constexpr Length kHeartbeat{};
    exchange_.send_piece(kBinaryType, {kHeartbeat.data(), kHeartbeat.size()});
    since_sending_ = {};
  } catch (const std::exception&) {
    ended_ = true;
    work.cancel();
  }
}

}  // namespace ogham
