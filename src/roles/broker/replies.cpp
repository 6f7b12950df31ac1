#include "roles/broker/replies.h"

#include <algorithm>
#include <utility>

#include "exec/memory_policy.h"

namespace ogham {
namespace {

// Reading several long replies by turns keeps their servers working; reading all would hold all.
constexpr std::size_t kRepliesAtOnce = 4;

}  // namespace

RowsInOrder::RowsInOrder(Scatter& scatter, const Scatter::Calls& calls)
    : scatter_(scatter), owners_(scatter.slices().size()) {
  adopt(calls);
}

void RowsInOrder::adopt(const Scatter::Calls& calls) {
  for (ServerCall* call : calls) {
    for (const std::uint32_t slice : call->slices) owners_[slice] = call;
  }
}

std::optional<Batch> RowsInOrder::next() {
  while (slice_ < owners_.size()) {
    std::optional<Batch> batch = next_of_slice();
    if (!batch) {
      ++slice_;
      rows_given_ = rows_read_ = 0;
      continue;
    }
    rows_read_ += batch->rows;
    if (rows_read_ <= rows_given_) continue;
    const std::uint64_t fresh = rows_read_ - std::exchange(rows_given_, rows_read_);
    return fresh == batch->rows ? std::move(*batch)
                                : batch->take(Rows::range(batch->rows - fresh, fresh));
  }
  return std::nullopt;
}

std::optional<Batch> RowsInOrder::next_of_slice() {
  while (ServerCall* call = owners_[slice_]) {
    if (const auto waiting = waiting_.find(call); waiting != waiting_.end()) {
      if (*waiting->second.slice > slice_) break;
      return std::move(waiting_.extract(waiting).mapped().rows);
    }
    if (std::optional<FragmentPiece> piece = scatter_.read(*call)) {
      ensure(piece->slice.has_value(), "rows came without their slice");
      waiting_.emplace(call, std::move(*piece));
      continue;
    }
    if (!call->failure) break;
    // Live rows come in another order each time, so those already given cannot be passed over.
    if (rows_given_ > 0 && scatter_.slices()[slice_].segment->is_pending()) {
      throw Error(ErrorKind::kUnavailable, call->failure->what());
    }
    for (const std::uint32_t slice : call->slices) owners_[slice] = nullptr;
    adopt(scatter_.resend(*call, slice_));
    rows_read_ = 0;
  }
  return std::nullopt;
}

WholeReplies::WholeReplies(Scatter& scatter, const Scatter::Calls& calls) : scatter_(scatter) {
  adopt(calls);
}

void WholeReplies::adopt(const Scatter::Calls& calls) {
  for (ServerCall* call : calls) {
    // A server in this process works only while it is read, so the others should not go first.
    readings_.insert(call->is_local ? readings_.begin() : readings_.end(),
                     {.call = call, .reply = {.memory = Reservation(scatter_.context().memory)}});
  }
}

void WholeReplies::hold(FragmentPiece piece, Reading& reading) {
  const QueryContext& context = scatter_.context();
  Reply& reply = reading.reply;
  const std::size_t bytes = reply.memory.bytes();
  const std::size_t total = bytes + piece.rows.memory_bytes();
  // Pieces keep their order, so all that follow one on disk go there too.
  if (reading.spilled.empty() && hold_or_spill(reply.memory, total, context) &&
      reply.memory.bytes() == total) {
    reply.pieces.push_back(std::move(piece));
    return;
  }
  reply.memory.resize(bytes);
  if (!file_) file_ = std::make_unique<SpillFile>(*context.spill);
  const SpillFile::Extent rows = file_->write(std::exchange(piece.rows, {}));
  reading.spilled.push_back({.piece = std::move(piece), .rows = rows});
}

WholeReplies::Reply WholeReplies::reply_of(FragmentPiece piece) const {
  return {.pieces = {std::move(piece)}, .memory = Reservation(scatter_.context().memory)};
}

std::optional<WholeReplies::Reply> WholeReplies::next() {
  if (!due_.empty()) {
    SpilledPiece first = std::move(due_.front());
    due_.pop_front();
    first.piece.rows = file_->read(first.rows);
    return reply_of(std::move(first.piece));
  }
  while (!readings_.empty()) {
    if (turn_ >= std::min(kRepliesAtOnce, readings_.size())) turn_ = 0;
    Reading& reading = readings_[turn_];
    if (std::optional<FragmentPiece> piece = scatter_.read(*reading.call)) {
      ++turn_;
      if (piece->finished && reading.call->is_local) {
        // This process cannot die half-way and leave the query running, so nothing need be held.
        reading.passed_on = true;
        return reply_of(std::move(*piece));
      }
      hold(std::move(*piece), reading);
      continue;
    }
    Reading ended = std::move(reading);
    readings_.erase(readings_.begin() + turn_);
    if (!ended.call->failure) {
      due_ = std::move(ended.spilled);
      return std::move(ended.reply);
    }
    if (ended.passed_on) throw Error(*ended.call->failure);
    adopt(scatter_.resend(*ended.call));
  }
  return std::nullopt;
}

}  // namespace ogham
