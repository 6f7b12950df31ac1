#include "ingest/kafka/lane_cursor.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/error.h"

namespace ogham {

void LaneCursor::learn(std::span<const SequenceRecord> sequences) {
  if (parts_.empty() && !sequences.empty()) {
    parts_.assign_range(sequences.front().start | std::views::keys);
    positions_.assign_range(sequences.front().start | std::views::values);
  }
  for (const SequenceRecord& sequence : sequences) {
    if (sequence.id == open_sequence()) ahead_.pop_back();
    const bool follows = ahead_.empty() || ahead_.back().end == sequence.start;
    const auto overshot = [&](std::size_t source) {
      return positions_[source] > sequence.end.at(parts_[source]);
    };
    if (!follows || (sequence.state != SequenceState::kOpen &&
                     std::ranges::any_of(std::views::iota(0UZ, parts_.size()), overshot))) {
      fail(ErrorKind::kConflict, "Sequence {} was cut without this task's consent.", sequence.id);
    }
    ahead_.push_back(sequence);
  }
}

SequenceId LaneCursor::open_sequence() const {
  return !ahead_.empty() && ahead_.back().state == SequenceState::kOpen ? ahead_.back().id : 0;
}

bool LaneCursor::is_complete() const {
  return !ahead_.empty() && ahead_.front().state != SequenceState::kOpen &&
         has_reached(ahead_.front().end);
}

bool LaneCursor::wants_records() const {
  return !ahead_.empty() && !is_complete() && (ahead_.size() > 1 || !is_paused());
}

LaneCursor::Verdict LaneCursor::take(const KafkaRecord& record) {
  const SequenceRecord& sequence = ahead_.front();
  const std::int64_t end = sequence.state == SequenceState::kOpen
                               ? std::numeric_limits<std::int64_t>::max()
                               : sequence.end.at(parts_[record.source]);
  const std::int64_t next = record.is_mark ? record.offset : record.offset + 1;
  std::int64_t& position = positions_[record.source];
  if (next <= position) return Verdict::kPassed;
  position = std::min(next, end);
  if (next > end) return Verdict::kEarly;
  return record.is_mark ? Verdict::kPassed : Verdict::kTaken;
}

Positions LaneCursor::positions() const {
  return {std::from_range, std::views::zip(parts_, positions_)};
}

bool LaneCursor::has_reached(const Positions& positions) const {
  return std::ranges::all_of(std::views::iota(0UZ, parts_.size()), [&](std::size_t source) {
    const auto goal = positions.find(parts_[source]);
    return goal == positions.end() || positions_[source] >= goal->second;
  });
}

}  // namespace ogham
