#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "base/memory_budget.h"
#include "segment/segment.h"

namespace ogham {

/// The part of a process's memory that its live rows take. Thread-safe.
class LiveMemory {
 public:
  /// Counts for as long as it lives, which may be longer than the LiveMemory but not the budget.
  class Charge {
   public:
    Charge(LiveMemory& memory, std::size_t bytes);
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;
    ~Charge();

    /// False if the budget had no room. Rows that have been taken cannot be refused for that.
    bool is_booked() const { return booking_.bytes() == bytes_; }

   private:
    std::shared_ptr<std::atomic<std::size_t>> held_;
    std::size_t bytes_;
    Reservation booking_;
  };

  explicit LiveMemory(MemoryBudget& budget) : budget_(&budget) {}

  MemoryBudget& budget() const { return *budget_; }

  /// From here on, pieces go to disk.
  std::size_t pressed_bytes() const { return budget_->limit_bytes() / 8; }
  bool is_pressed() const { return *held_ > pressed_bytes(); }

  /// Whether no more rows should be taken.
  bool is_full() const { return *held_ > 2 * pressed_bytes(); }

  /// What merging one slot may need.
  std::size_t merge_bytes_max() const { return budget_->limit_bytes() / 4; }

 private:
  MemoryBudget* budget_;
  std::shared_ptr<std::atomic<std::size_t>> held_ = std::make_shared<std::atomic<std::size_t>>();
};

/// Some live rows of one slot, sorted and rolled up, in the segment format. Immutable.
class Piece {
 public:
  /// `memory_bytes` is 0 for a mapped file. `column_bytes` is what its largest column takes
  /// unpacked.
  Piece(std::shared_ptr<const Segment> segment, std::size_t memory_bytes, std::size_t column_bytes,
        LiveMemory& memory);

  const Segment& segment() const { return *segment_; }
  std::size_t rows() const { return segment_->row_count(); }

  /// What writing it to disk would free.
  std::size_t memory_bytes() const { return memory_bytes_; }
  /// What it takes wherever its bytes are.
  std::size_t reader_bytes() const;
  bool is_booked() const { return charge_.is_booked(); }

  /// What it adds to the needs of a merge that works on so many columns at once.
  std::size_t merge_bytes(std::size_t threads) const;

 private:
  std::shared_ptr<const Segment> segment_;
  std::size_t memory_bytes_;
  std::size_t column_bytes_;
  LiveMemory::Charge charge_;
};

using SharedPiece = std::shared_ptr<const Piece>;

}  // namespace ogham
