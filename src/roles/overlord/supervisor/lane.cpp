#include "roles/overlord/supervisor/lane.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace ogham {

RowRates::Rates RowRates::values_of(const RowCounts& counts) {
  return {static_cast<double>(counts.processed), static_cast<double>(counts.processed_with_error),
          static_cast<double>(counts.thrown_away), static_cast<double>(counts.unparseable),
          static_cast<double>(counts.bytes)};
}

void RowRates::update(const RowCounts& counts) {
  const Rates values = values_of(counts);
  const double seconds = static_cast<double>(since_.lap() + 1) / 1e9;
  for (const auto [minutes, averages] : std::views::zip(kWindowMinutes, averages_)) {
    const double weight = -std::expm1(-seconds / (60.0 * minutes));
    for (std::size_t i = 0; last_ && i < values.size(); ++i) {
      averages[i] += weight * (((values[i] - (*last_)[i]) / seconds) - averages[i]);
    }
  }
  last_ = values;
}

const SequenceRecord* Lane::open() const {
  const bool reads = !sequences.empty() && sequences.back().state == SequenceState::kOpen;
  return reads ? &sequences.back() : nullptr;
}

bool Lane::has_proposed(const LaneTask& replica) const {
  return open() != nullptr && replica.last.paused && replica.last.open == open()->id;
}

Positions Lane::front() const {
  Positions furthest;
  for (const LaneTask& replica : replicas | std::views::values) {
    for (const auto& [part, position] : replica.last.positions) {
      furthest[part] = std::max(furthest[part], position);
    }
  }
  return furthest;
}

std::optional<Positions> Lane::agreed_end() const {
  std::optional<Positions> end;
  for (const LaneTask& replica : replicas | std::views::values) {
    if (!replica.may_be_reading) continue;
    if (!has_proposed(replica)) return std::nullopt;
    if (!end) end = open()->start;  // A replica may be in an earlier sequence.
    for (auto& [part, position] : *end) {
      position = std::max(position, replica.last.positions.at(part));
    }
  }
  return end;
}

}  // namespace ogham
