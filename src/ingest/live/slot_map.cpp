#include "ingest/live/slot_map.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace ogham {
namespace {

constexpr std::size_t kWishesMax = 4096;
constexpr Millis kYear = 366 * kMillisPerDay;

void join_neighbours(std::span<const Interval> chunks, std::size_t room,
                     std::vector<Interval>& joined) {
  const std::size_t each = (chunks.size() + room - 1) / room;
  for (std::size_t first = 0; first < chunks.size(); first += each) {
    const std::size_t last = std::min(first + each, chunks.size()) - 1;
    joined.push_back({.start = chunks[first].start, .end = chunks[last].end});
  }
}

}  // namespace

std::vector<Interval> choose_chunks(std::span<const Millis> times, const Granularity& granularity,
                                    std::size_t room, Millis now) {
  std::vector<Interval> chunks;
  for (const Millis time : times) {
    if (chunks.empty() || !chunks.back().contains(time)) chunks.push_back(granularity.bucket(time));
  }
  if (chunks.size() <= room) return chunks;

  const std::array ends = {now, now + kYear, kEternity.end};
  std::vector<Interval> joined;
  auto first = chunks.begin();
  for (const Millis end : ends) {
    const auto after = std::ranges::upper_bound(chunks, end, {}, &Interval::end);
    join_neighbours({first, after}, std::max<std::size_t>(room / ends.size(), 1), joined);
    first = after;
  }
  return joined;
}

const Slot* SlotMap::find(Millis time) const {
  const auto after = by_end_.upper_bound(time);
  return after != by_end_.end() && after->second.rows.contains(time) ? &after->second : nullptr;
}

void SlotMap::cover(std::vector<Millis> times, const Granularity& granularity, std::size_t room,
                    const Allocate& allocate) {
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  const std::vector<Interval> chunks = choose_chunks(times, granularity, room, current_time());

  // One wish for a chunk is enough, unless shorter chunks exist there.
  std::vector<SlotWish> wishes;
  wishes.reserve(chunks.size());
  for (const Interval chunk : chunks)
    wishes.push_back({.time = *std::ranges::lower_bound(times, chunk.start), .preferred = chunk});
  while (true) {
    for (const Slot& slot : allocate(std::move(wishes))) by_end_[slot.rows.end] = slot;
    const std::size_t covered =
        std::erase_if(times, [this](Millis time) { return find(time) != nullptr; });
    if (times.empty()) return;
    ensure(covered > 0, "a wish gets a slot");
    wishes = {};
    for (std::size_t i = 0; i < times.size(); i += 1 + (times.size() / kWishesMax)) {
      wishes.push_back(
          {.time = times[i],
           .preferred = *std::ranges::upper_bound(chunks, times[i], {}, &Interval::end)});
    }
  }
}

}  // namespace ogham
