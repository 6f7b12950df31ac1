#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/cancellation.h"
#include "base/stopwatch.h"
#include "exec/fragment_stream.h"
#include "exec/query_context.h"
#include "net/http_exchange.h"
#include "net/http_pool.h"
#include "net/ticker.h"
#include "plan/packed_fragment.h"
#include "protocol/calls.h"
#include "protocol/lookup_shelf.h"

// Calls between processes. A request is a POST of one message. Its reply is frames, each a 64-bit
// length and then an Outcome; a frame of length 0 is a heartbeat. What a frame holds says whether
// it is the last, so a reply that is cut anywhere cannot pass for a whole one.

namespace ogham {

constexpr std::string_view kOverlordPath = "/ogham/internal/v1/overlord";
constexpr std::string_view kWorkerPath = "/ogham/internal/v1/worker";
constexpr std::string_view kFragmentPath = "/ogham/internal/v1/fragment";

/// A request with its query's limits.
struct FragmentCall {
  PackedFragment fragment;
  std::vector<SliceId> slices;
  std::string pin;
  std::vector<SentLookup> lookups;
  Millis timeout = 0;
  std::uint64_t memory_bytes = 0;
  IndexUse index_use = IndexUse::kByCost;
};

/// Pieces and then statistics; or else only the places in the request of the slices that are not
/// there, or the lookups with which the call must be made again.
using FragmentFrame =
    std::variant<FragmentPiece, FragmentStats, std::vector<std::uint32_t>, LookupsLacking>;

/// The next message of a reply.
std::string receive_frame(ReplyBody& reply);

/// Sends a reply's frames, and heartbeats while there are none. For the request's thread.
class FrameSender {
 public:
  /// Cancels `work` if the caller goes.
  FrameSender(HttpExchange& exchange, Ticker& ticker, Cancellation& work);

  /// Small messages in quick succession go together.
  void send(std::string_view message);
  void send_last(std::string_view message);

 private:
  void append(std::string_view message);
  void tick(Cancellation& work);

  HttpExchange& exchange_;
  std::mutex mutex_;  // Held while sending.
  std::string pending_;
  Stopwatch since_sending_;
  bool ended_ = false;  // By the last frame, or by a failure half-way through another.
  Ticker::Subscription ticks_;
};

}  // namespace ogham
