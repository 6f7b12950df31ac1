#include "roles/fragment_server.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "segment/column.h"

namespace ogham {
namespace {

using Pieces = std::vector<std::shared_ptr<const Segment>>;
using Sequences = LivePins::Sequences;

class ServedStream final : public FragmentStream {
 public:
  /// `places` gives, for each slice of `stream`, the slice of the request that it is part of.
  ServedStream(std::unique_ptr<FragmentStream> stream, std::vector<std::uint32_t> places,
               SegmentShelf* shelf)
      : stream_(std::move(stream)), places_(std::move(places)), shelf_(shelf) {}

  std::optional<FragmentPiece> next() override {
    try {
      std::optional<FragmentPiece> piece = stream_->next();
      if (piece && piece->slice) piece->slice = places_[*piece->slice];
      return piece;
    } catch (const Error& error) {
      if (shelf_ != nullptr) shelf_->note_damage(error);
      throw;
    }
  }

  FragmentStats stats() const override { return stream_->stats(); }

 private:
  std::unique_ptr<FragmentStream> stream_;
  std::vector<std::uint32_t> places_;
  SegmentShelf* shelf_;
};

std::vector<SequenceId> live_sequences(std::span<const SliceId> slices) {
  std::vector<SequenceId> sequences;
  for (const SliceId& slice : slices) {
    const bool is_new = !std::ranges::contains(sequences, slice.live.sequence);
    if (slice.live.stage != LiveStage::kNone && is_new) sequences.push_back(slice.live.sequence);
  }
  return sequences;
}

/// Nothing if the rows here cannot answer for that place.
std::optional<Pieces> find_pieces(const Sequences& sequences, const LivePlace& place) {
  const auto found = sequences.find(place.sequence);
  if (place.stage == LiveStage::kNone || found == sequences.end()) return std::nullopt;
  const LiveRows& rows = *found->second;
  if (rows.stage < place.stage) return std::nullopt;
  if (const auto slot = rows.pieces.find(place.slot); slot != rows.pieces.end())
    return slot->second;
  return place.is_pending() ? std::optional(Pieces()) : std::nullopt;
}

/// Rows that arrived after a query was planned can have a wider type than it expects.
bool fits(const Segment& segment, std::span<const Field> expected) {
  return std::ranges::all_of(expected, [&](const Field& field) {
    const Column* column = segment.find_column(field.name);
    return column == nullptr || widen(column->type(), field.type) == field.type;
  });
}

}  // namespace

FragmentServer::FragmentServer(std::string address, SegmentShelf* shelf, const LiveBoard* board,
                               MemoryBudget& memory)
    : address_(std::move(address)), shelf_(shelf), board_(board), runner_(memory) {}

Sequences FragmentServer::find_live_rows(const FragmentRequest& request) {
  if (board_ == nullptr) return {};
  pins_.release_stale();
  if (request.slices.empty()) {
    pins_.release(request.pin);
    return {};
  }
  const Sequences current = board_->find(live_sequences(request.slices));
  return request.pin.empty() ? current : pins_.hold(request.pin, current);
}

std::unique_ptr<FragmentStream> FragmentServer::run(FragmentRequest request,
                                                    const QueryContext& context) {
  const Sequences sequences = find_live_rows(request);
  std::vector<SegmentSlice> slices;
  std::vector<std::uint32_t> places;
  std::vector<std::uint32_t> lacking;
  for (std::uint32_t place = 0; place < request.slices.size(); ++place) {
    const SliceId& wanted = request.slices[place];
    bool is_whole = true;
    const auto add = [&](std::shared_ptr<const Segment> segment) {
      is_whole &= !wanted.live.is_pending() || fits(*segment, request.fragment.columns);
      slices.push_back({.segment = std::move(segment), .interval = wanted.interval});
      places.push_back(place);
    };
    const std::optional<Pieces> pieces = find_pieces(sequences, wanted.live);
    std::shared_ptr<const Segment> loaded =
        shelf_ != nullptr ? shelf_->find(wanted.segment) : nullptr;
    // The file may have rows that the query's earlier fragments did not see.
    if (loaded && !(pieces && wanted.live.is_pending())) {
      add(std::move(loaded));
    } else if (pieces) {
      std::ranges::for_each(*pieces, add);
    } else {
      is_whole = false;
    }
    if (!is_whole) lacking.push_back(place);
  }
  if (!lacking.empty()) throw SlicesLacking(address_, std::move(lacking));
  try {
    return std::make_unique<ServedStream>(runner_.run(std::move(request.fragment), slices, context),
                                          std::move(places), shelf_);
  } catch (const Error& error) {
    if (shelf_ != nullptr) shelf_->note_damage(error);
    throw;
  }
}

}  // namespace ogham
