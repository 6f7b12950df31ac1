#pragma once

#include <atomic>
#include <cstddef>

#include "net/http_exchange.h"
#include "roles/peon/push/logged_node.h"

namespace ogham {

/// Bounds the bytes of the pushes that are under way. Thread-safe.
class Intake {
 public:
  /// One request's share, given back on destruction.
  class Share {
   public:
    explicit Share(Intake& intake) : intake_(intake) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { intake_.used_bytes_ -= bytes_; }

    /// Throws kCapacity if the other requests have taken all the room. Its own bytes do not count,
    /// or small batches would keep out a large one.
    void grow(std::size_t bytes);

   private:
    Intake& intake_;
    std::size_t bytes_ = 0;
  };

  explicit Intake(std::size_t limit_bytes) : limit_bytes_(limit_bytes) {}

 private:
  std::size_t limit_bytes_;
  std::atomic<std::size_t> used_bytes_ = 0;
};

/// Fills in the batch's body and what the headers say of it, and expands it if it is compressed.
void receive_batch(HttpExchange& exchange, Intake::Share& share, PushedBatch& batch);

/// Reads past whatever is left of the body, so that a client that is still sending hears the reply.
void discard_body(HttpExchange& exchange);

}  // namespace ogham
