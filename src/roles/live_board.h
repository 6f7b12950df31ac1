#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "segment/segment.h"
#include "timeline/live_place.h"

namespace ogham {

/// All the rows that a realtime node has of one sequence, at one moment.
struct LiveRows {
  /// kOpen; kClosed once it has every row up to the agreed end; kPublished once each slot is one
  /// piece, its final file.
  LiveStage stage = LiveStage::kOpen;
  std::map<std::uint32_t, std::vector<std::shared_ptr<const Segment>>> pieces;  // By slot.
};

/// Where the realtime nodes of a process put up their rows for queries. Thread-safe.
class LiveBoard {
 public:
  struct Notice {
    SequenceId sequence = 0;
    std::shared_ptr<const LiveRows> rows;
  };

  /// Serves and announces a sequence for as long as it lives. It must not outlive the board.
  class Posting {
   public:
    Posting(LiveBoard& board, SequenceId sequence, LiveRows rows);
    Posting(const Posting&) = delete;
    Posting& operator=(const Posting&) = delete;
    ~Posting();

    /// Queries that start after this see all of `rows`. Cheap.
    void update(LiveRows rows);

   private:
    LiveBoard& board_;
    std::list<Notice>::iterator notice_;
  };

  /// `announce` gets all the sequences whenever they change, one call at a time. It does not throw.
  explicit LiveBoard(std::function<void(std::vector<SequenceId>)> announce);

  /// Those of the sequences that are here, all as of one moment. Of replicas, the furthest on.
  std::map<SequenceId, std::shared_ptr<const LiveRows>> find(
      const std::vector<SequenceId>& sequences) const;

 private:
  void announce();

  std::function<void(std::vector<SequenceId>)> announce_;
  std::mutex announcing_mutex_;
  mutable std::mutex mutex_;
  std::list<Notice> notices_;
};

}  // namespace ogham
