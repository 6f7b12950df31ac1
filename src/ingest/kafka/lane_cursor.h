#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "backends/metadata/stream_records.h"
#include "backends/stream/kafka.h"

namespace ogham {

/// Where one replica is in the sequences of its lane, and so which records belong to the current
/// one. Sources are the lane's parts, in order of name. It does no I/O. For one thread at a time.
class LaneCursor {
 public:
  /// Takes news of consecutive sequences. The first that it ever hears of is where it starts.
  /// Throws kConflict if it has read beyond the end of one.
  void learn(std::span<const SequenceRecord> sequences);

  /// Null once the last has been left.
  const SequenceRecord* current() const { return ahead_.empty() ? nullptr : &ahead_.front(); }
  /// The last that it knows if that is open, or else 0.
  SequenceId open_sequence() const;

  /// Promises to take nothing more into the open sequence until its end is known.
  void pause() { paused_ = open_sequence(); }
  bool is_paused() const { return paused_ != 0 && paused_ == open_sequence(); }

  /// Whether the current sequence is closed, and all of it has been taken.
  bool is_complete() const;
  /// Whether take() may be called.
  bool wants_records() const;
  /// Leaves a complete sequence.
  void advance() { ahead_.pop_front(); }

  enum class Verdict : std::uint8_t {
    kTaken,
    kPassed,  // It has nothing to store.
    kEarly,   // It is of a later sequence, and its source must be read again from position().
  };
  Verdict take(const KafkaRecord& record);

  std::int64_t position(std::size_t source) const { return positions_[source]; }
  Positions positions() const;
  bool has_reached(const Positions& positions) const;

 private:
  std::deque<SequenceRecord> ahead_;
  SequenceId paused_ = 0;
  std::vector<std::string> parts_;
  std::vector<std::int64_t> positions_;
};

}  // namespace ogham
