#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "exec/spill/spill_space.h"
#include "roles/broker/scatter.h"

// Two ways to read the replies of a scatter, which outlives the reader. Both have the slices of a
// server that fails sent again.

namespace ogham {

/// The rows of each slice in turn, whichever servers they come from.
class RowsInOrder {
 public:
  RowsInOrder(Scatter& scatter, const Scatter::Calls& calls);

  std::optional<Batch> next();

 private:
  void adopt(const Scatter::Calls& calls);
  /// The next rows of the current slice, if it has more.
  std::optional<Batch> next_of_slice();

  Scatter& scatter_;
  std::vector<ServerCall*> owners_;               // By slice. Null for one that is missing.
  std::map<ServerCall*, FragmentPiece> waiting_;  // Read already, but of a later slice.
  std::uint32_t slice_ = 0;
  std::uint64_t rows_given_ = 0;  // Of the current slice, by any server.
  std::uint64_t rows_read_ = 0;   // Of the current slice, from its present server.
};

/// Each server's reply once all of it has come. What had to wait on disk follows piece by piece.
class WholeReplies {
 public:
  struct Reply {
    std::vector<FragmentPiece> pieces;
    Reservation memory;
  };

  WholeReplies(Scatter& scatter, const Scatter::Calls& calls);

  std::optional<Reply> next();

 private:
  struct SpilledPiece {
    FragmentPiece piece;  // Without its rows.
    SpillFile::Extent rows;
  };

  struct Reading {
    ServerCall* call;
    Reply reply;
    std::deque<SpilledPiece> spilled;
    bool passed_on = false;  // Some of it has gone to the reader, so it cannot be sent again.
  };

  void adopt(const Scatter::Calls& calls);
  void hold(FragmentPiece piece, Reading& reading);
  Reply reply_of(FragmentPiece piece) const;

  Scatter& scatter_;
  std::deque<Reading> readings_;
  std::unique_ptr<SpillFile> file_;
  std::deque<SpilledPiece> due_;  // Of a reply that is whole.
  std::size_t turn_ = 0;
};

}  // namespace ogham
