#include "timeline/timeline.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>

namespace ogham {
namespace {

using Span = Timeline::Span;

std::vector<Span> group_into_sets(std::span<const TimelineEntry> entries,
                                  std::span<const std::uint32_t> order) {
  std::vector<Span> sets;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const TimelineEntry& entry = entries[order[i]];
    if (sets.empty() || sets.back().chunk != entry.chunk || sets.back().version != entry.version) {
      sets.push_back({.interval = entry.chunk,
                      .chunk = entry.chunk,
                      .version = entry.version,
                      .entries = order.subspan(i, 0)});
    }
    Span& set = sets.back();
    set.entries = {set.entries.data(), set.entries.size() + 1};
    set.core_partitions = std::max(set.core_partitions, entry.core_partitions);
  }
  return sets;
}

bool is_complete(const Span& set, std::span<const TimelineEntry> entries) {
  // Partitions ascend without repeats, so the last of the core is in place only if all are.
  const std::uint32_t core = set.core_partitions;
  return core == 0 ||
         (set.entries.size() >= core && entries[set.entries[core - 1]].partition == core - 1);
}

/// Sweeps through time with a heap of the sets that have begun. `sets` ascend by start.
std::vector<Span> highest_versions(std::span<const Span* const> sets) {
  const auto lower = [](const Span* a, const Span* b) {
    return std::tie(a->version, a->chunk) < std::tie(b->version, b->chunk);
  };
  std::priority_queue<const Span*, std::vector<const Span*>, decltype(lower)> begun;
  std::vector<Span> spans;
  Millis now = 0;
  for (std::size_t next = 0; next < sets.size() || !begun.empty();) {
    if (begun.empty()) now = sets[next]->chunk.start;
    while (next < sets.size() && sets[next]->chunk.start == now) begun.push(sets[next++]);

    const Span& top = *begun.top();
    if (spans.empty() || spans.back().entries.data() != top.entries.data()) {
      spans.push_back(top);
      spans.back().interval.start = now;
    }
    now = next < sets.size() ? std::min(top.chunk.end, sets[next]->chunk.start) : top.chunk.end;
    spans.back().interval.end = now;
    while (!begun.empty() && begun.top()->chunk.end <= now) begun.pop();
  }
  return spans;
}

}  // namespace

Timeline::Timeline(std::span<const TimelineEntry> entries) : order_(entries.size()) {
  std::ranges::iota(order_, 0);
  std::ranges::sort(order_, {}, [entries](std::uint32_t i) {
    return std::tie(entries[i].chunk, entries[i].version, entries[i].partition);
  });
  sets_ = group_into_sets(entries, order_);

  std::vector<const Span*> complete;
  for (const Span& set : sets_) {
    if (is_complete(set, entries)) complete.push_back(&set);
  }
  spans_ = highest_versions(complete);
}

std::span<const Span> Timeline::lookup(Interval interval) const {
  if (interval.empty()) return {};
  const auto first = std::ranges::partition_point(
      spans_, [&](const Span& span) { return span.interval.end <= interval.start; });
  const auto last = std::ranges::partition_point(
      spans_, [&](const Span& span) { return span.interval.start < interval.end; });
  return {first, last};
}

Interval Timeline::gap_around(Millis time, Interval bounds) const {
  const std::span<const Span> before = lookup({.start = bounds.start, .end = time});
  const std::span<const Span> after = lookup({.start = time, .end = bounds.end});
  return {.start = before.empty() ? bounds.start : before.back().interval.end,
          .end = after.empty() ? bounds.end : after.front().interval.start};
}

std::vector<std::uint32_t> Timeline::overshadowed() const {
  std::vector<std::uint32_t> hidden;
  for (const Span& set : sets_) {
    if (is_overshadowed(set)) hidden.append_range(set.entries);
  }
  return hidden;
}

bool Timeline::is_overshadowed(const Span& set) const {
  Millis hidden_until = set.chunk.start;
  for (const Span& span : lookup(set.chunk)) {
    if (span.interval.start > hidden_until || span.version <= set.version) return false;
    hidden_until = span.interval.end;
  }
  return hidden_until >= set.chunk.end;
}

}  // namespace ogham
