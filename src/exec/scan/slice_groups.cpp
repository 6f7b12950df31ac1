#include "exec/scan/slice_groups.h"

#include <limits>
#include <utility>

namespace ogham {
namespace {

constexpr std::size_t kHeldBytesMax = std::size_t{64} << 20;

std::size_t count_values(const Batch& states) {
  std::size_t values = states.rows;
  for (const Vector& column : states.columns) {
    if (column.shape() == Vector::Shape::kList) values += column.elements().size();
  }
  return values;
}

}  // namespace

SliceGroups::SliceGroups(const Scan& scan, GroupMerger& merger)
    : scan_(scan), merger_(merger), held_(scan.segment_count()), memory_(scan.context().memory) {}

void SliceGroups::add_states(std::size_t segment, Batch states) {
  // Caching must never be what makes a query run out of memory.
  const std::size_t bytes_max = std::min(kHeldBytesMax, scan_.context().memory.limit_bytes() / 8);
  const bool is_small = count_values(states) <= kValuesApartMax;
  const std::size_t bytes = is_small ? states.memory_bytes() : 0;
  std::unique_lock lock(mutex_);
  Held& held = held_[segment];
  const std::size_t total = memory_.bytes() + bytes;
  if (is_small && !held.given_up && total <= bytes_max && memory_.try_resize(total)) {
    held.states.push_back(std::move(states));
    return;
  }
  held.given_up = true;
  lock.unlock();
  merger_.add_states(std::move(states));
}

void SliceGroups::give_up(std::size_t segment) {
  const std::scoped_lock lock(mutex_);
  held_[segment].given_up = true;
}

Batch SliceGroups::merge(std::vector<Batch> states) const {
  if (states.size() == 1) return std::move(states[0]);
  const auto& step = std::get<AggregateStep>(scan_.fragment().output);
  Aggregator aggregator(step, open_domains(step), 0, scan_.context().memory);
  for (const Batch& part : states) aggregator.add_states(part);
  constexpr std::size_t kAllRows = std::numeric_limits<std::uint32_t>::max();
  return stream_of(aggregator.groups(AggregateForm::kStates, kAllRows))->next().value_or(Batch());
}

std::vector<FragmentPiece> SliceGroups::finish() {
  std::vector<FragmentPiece> pieces(scan_.slice_count());
  for (std::uint32_t slice = 0; slice < pieces.size(); ++slice) pieces[slice].slice = slice;
  for (std::size_t segment = 0; segment < held_.size(); ++segment) {
    scan_.context().cancellation.check();
    Held& held = held_[segment];
    FragmentPiece& piece = pieces[scan_.slice_of(segment)];
    if (held.given_up) {
      for (Batch& states : held.states) merger_.add_states(std::move(states));
      piece.slice.reset();
    } else if (!held.states.empty()) {
      piece.rows = merge(std::move(held.states));
    }
  }
  std::erase_if(pieces, [](const FragmentPiece& piece) { return !piece.slice; });
  return pieces;
}

}  // namespace ogham
