#include "roles/coordinator/visibility.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "timeline/timeline.h"

namespace ogham {
namespace {

using Segments = std::span<const SegmentState>;

// Each list is one transaction, during which nobody else can write. The next round does the rest.
constexpr std::size_t kChangesMax = 5000;

bool in_one_set(const SegmentState& a, const SegmentState& b) {
  return a.record->id.interval == b.record->id.interval &&
         a.record->id.version == b.record->id.version;
}

bool is_due(const SegmentState& segment) {
  return segment.record->due;
}

bool is_dropped(const SegmentState& segment) {
  return segment.rule->action == Rule::Action::kDrop;
}

/// A timeline with the versions reversed, so that it gives the oldest at each instant.
Timeline oldest_versions(Segments segments) {
  std::vector<TimelineEntry> entries;
  for (const SegmentState& segment : segments) {
    const SegmentId& id = segment.record->id;
    entries.push_back({.chunk = id.interval, .version = -id.version, .partition = id.partition});
  }
  return Timeline(entries);
}

/// Adds those of a set that pass a test: all or none, so that queries never see part of a chunk.
template <typename Test>
bool add_set(Segments set, const Test& test, std::vector<SegmentId>& list) {
  if (list.size() >= kChangesMax) return false;
  for (const SegmentState& segment : set) {
    if (test(*segment.record)) list.push_back(segment.record->id);
  }
  return true;
}

class VisibilityPlanner {
 public:
  VisibilityPlanner(Segments segments, const ClusterState& state)
      : segments_(segments), state_(state) {}

  VisibilityPlan plan() {
    for (const Segments set : segments_ | std::views::chunk_by(in_one_set)) {
      if (set.front().rule->wants_copies()) {
        plan_wanted(set);
      } else {
        plan_unwanted(set);
      }
    }
    for (const auto& [publication, ready] : ready_) {
      if (ready) plan_.loaded_publications.push_back(publication);
    }
    retire_overshadowed();
    return std::move(plan_);
  }

 private:
  bool is_loaded(const SegmentState& segment) const {
    return !segment.record->file || is_served(segment, state_);
  }

  /// A publication becomes due as a whole, so that queries see all of a task's rows or none.
  void note_readiness(const SegmentRecord& record, bool ready) {
    if (!record.awaits_loading()) return;
    ready_.try_emplace(record.publication, true).first->second &= ready;
  }

  /// Cold segments come back before they are loaded: queries must fail rather than leave them out.
  void plan_wanted(Segments set) {
    const bool warmed =
        add_set(set, [](const SegmentRecord& record) { return record.cold; }, plan_.to_warm);
    for (const SegmentState& segment : set) {
      note_readiness(*segment.record, is_loaded(segment) && (warmed || !segment.record->cold));
    }
  }

  void plan_unwanted(Segments set) {
    if (is_dropped(set.front()) && std::ranges::all_of(set, is_due) &&
        !hides_older_rows(set.front().record->id)) {
      add_set(set, [](const SegmentRecord&) { return true; }, plan_.to_retire);
      return;
    }
    const bool cooled = add_set(
        set, [](const SegmentRecord& record) { return record.file && !record.cold; },
        plan_.to_cool);
    for (const SegmentState& segment : set) note_readiness(*segment.record, cooled);
  }

  /// Retiring such a segment would bring back the rows that it replaced, so it stays, cold, for as
  /// long as they are used.
  bool hides_older_rows(const SegmentId& id) {
    if (!oldest_) oldest_ = oldest_versions(segments_);
    return std::ranges::any_of(oldest_->lookup(id.interval),
                               [&](const auto& span) { return -span.version < id.version; });
  }

  /// Only due segments hide others: until then queries still read the old ones.
  void retire_overshadowed() {
    std::vector<const SegmentId*> ids;
    std::vector<TimelineEntry> entries;
    for (const SegmentState& segment : segments_ | std::views::filter(is_due)) {
      ids.push_back(&segment.record->id);
      entries.push_back(segment.record->timeline_entry());
    }
    for (const std::uint32_t entry : Timeline(entries).overshadowed()) {
      if (plan_.to_retire.size() >= kChangesMax) return;
      plan_.to_retire.push_back(*ids[entry]);
    }
  }

  Segments segments_;
  const ClusterState& state_;
  std::optional<Timeline> oldest_;
  std::map<ChangeId, bool> ready_;
  VisibilityPlan plan_;
};

}  // namespace

VisibilityPlan plan_visibility(Segments segments, const ClusterState& state) {
  return VisibilityPlanner(segments, state).plan();
}

}  // namespace ogham
