#pragma once

#include "base/time.h"

namespace ogham {

/// What the Overlord does unasked. A period of 0 means never.
struct Upkeep {
  Millis clean_up_period = kMillisPerHour;
  /// How long an unused segment, or a file that no segment has, is kept.
  Millis grace_period = 7 * kMillisPerDay;
  /// How long ended tasks, their logs and the history are kept.
  Millis record_lifetime = 90 * kMillisPerDay;
  Millis compaction_period = kMillisPerMinute;
  /// How long a chunk must have had no new segment before it is compacted.
  Millis compaction_delay = 10 * kMillisPerMinute;
};

}  // namespace ogham
