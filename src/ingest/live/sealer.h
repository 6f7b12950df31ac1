#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ingest/live/piece.h"
#include "ingest/live/slot_map.h"
#include "ingest/live/stream_parser.h"

namespace ogham {

/// Rows of a stream, as a piece for each of their slots, or several if their types differ.
struct SealedRows {
  std::vector<std::pair<Slot, SharedPiece>> pieces;
  RowCounts counts;
  std::vector<RejectedRow> rejects;
  ChangeId change = 0;   // From which on Brokers know the slots and the columns.
  bool is_full = false;  // The sequence has as many slots or columns as it should.
};

/// Turns the rows of one sequence into pieces, and keeps track of its slots and its columns. For
/// one thread at a time. The references must outlive it.
class Sealer {
 public:
  /// As StreamStore::allocate, for the columns of `spec`.
  using Allocate = std::function<SlotGrants(std::vector<SlotWish> wishes, const SinkSpec& spec)>;

  Sealer(SinkSpec spec, std::size_t slots_max, Allocate allocate, WorkerPool& pool,
         LiveMemory& memory);

  /// Throws what `allocate` throws, and can then be called again.
  SealedRows seal(std::span<const StreamRows> rows);

  /// With every column of the sequence so far, and the metrics last.
  const std::shared_ptr<const SinkSpec>& spec() const { return spec_; }

 private:
  struct Source;

  /// `spec_` itself if the rows bring nothing new. Names that find no room go to `left_out`.
  std::shared_ptr<const SinkSpec> widen_spec(std::span<const Source> sources,
                                             std::set<std::string_view>& left_out) const;
  std::vector<Millis> times_without_slots(std::span<const Source> sources) const;
  std::vector<std::pair<Slot, SharedPiece>> make_pieces(std::span<Source> sources) const;

  std::shared_ptr<const SinkSpec> spec_;
  std::size_t slots_max_;
  Allocate allocate_;
  WorkerPool* pool_;
  LiveMemory* memory_;
  SlotMap slots_;
  ChangeId change_ = 0;
};

}  // namespace ogham
