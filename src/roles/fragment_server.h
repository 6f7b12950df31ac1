#pragma once

#include <memory>
#include <string>

#include "exec/fragment_runner.h"
#include "protocol/transport.h"
#include "roles/live_pins.h"

namespace ogham {

/// The segments that a Historical has loaded. Thread-safe.
class SegmentShelf {
 public:
  virtual ~SegmentShelf() = default;

  /// Null if it is not there. One that is held stays readable.
  virtual std::shared_ptr<const Segment> find(const SegmentId& id) const = 0;
  /// Hears of each error of a query, which may be about one of its files.
  virtual void note_damage(const Error& error) = 0;
};

/// Answers a process's fragments, from its Historical's segments and its realtime nodes' rows
/// alike, so that their groups merge by id. Thread-safe.
class FragmentServer final : public DataService {
 public:
  /// `shelf` and `board` outlive it. Either may be null.
  FragmentServer(std::string address, SegmentShelf* shelf, const LiveBoard* board,
                 MemoryBudget& memory);

  std::unique_ptr<FragmentStream> run(FragmentRequest request,
                                      const QueryContext& context) override;

 private:
  LivePins::Sequences find_live_rows(const FragmentRequest& request);

  std::string address_;
  SegmentShelf* shelf_;
  const LiveBoard* board_;
  LivePins pins_;
  FragmentRunner runner_;
};

}  // namespace ogham
