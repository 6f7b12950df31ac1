#include "ingest/live/piece.h"

#include <tuple>
#include <utility>

#include "segment/sorting.h"

namespace ogham {
namespace {

constexpr std::size_t kOpenColumnBytes = 768;

// A column is unpacked, put in order and packed again.
constexpr std::size_t kColumnCopies = 3;

}  // namespace

LiveMemory::Charge::Charge(LiveMemory& memory, std::size_t bytes)
    : held_(memory.held_), bytes_(bytes), booking_(*memory.budget_) {
  *held_ += bytes_;
  std::ignore = booking_.try_resize(bytes_);
}

LiveMemory::Charge::~Charge() {
  *held_ -= bytes_;
}

Piece::Piece(std::shared_ptr<const Segment> segment, std::size_t memory_bytes,
             std::size_t column_bytes, LiveMemory& memory)
    : segment_(std::move(segment)),
      memory_bytes_(memory_bytes),
      column_bytes_(column_bytes),
      charge_(memory, memory_bytes + reader_bytes()) {}

std::size_t Piece::reader_bytes() const {
  return segment_->fields().size() * kOpenColumnBytes;
}

std::size_t Piece::merge_bytes(std::size_t threads) const {
  const std::size_t order_bytes = rows() * (sizeof(KeyedItem) + (2 * sizeof(std::uint32_t)));
  return order_bytes + (threads * kColumnCopies * column_bytes_);
}

}  // namespace ogham
