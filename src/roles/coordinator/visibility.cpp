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

/// The timeline of those segments that pass a test.
struct PartialTimeline {
  std::vector<const SegmentState*> members;
  Timeline timeline;
};

template <typename Test>
PartialTimeline timeline_of(Segments segments, const Test& test) {
  std::vector<const SegmentState*> members;
  std::vector<TimelineEntry> entries;
  for (const SegmentState& segment : segments | std::views::filter(test)) {
    members.push_back(&segment);
    entries.push_back(segment.record->timeline_entry());
  }
  return {.members = std::move(members), .timeline = Timeline(entries)};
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
    if (!record.due) ready_.try_emplace(record.publication, true).first->second &= ready;
  }

  void plan_wanted(Segments set) {
    bool any_cold = false;
    bool all_loaded = true;
    for (const SegmentState& segment : set) {
      const bool loaded = is_loaded(segment);
      note_readiness(*segment.record, loaded && !segment.record->cold);
      any_cold |= segment.record->cold;
      all_loaded &= loaded;
    }
    if (!any_cold || !all_loaded) return;
    add_set(set, [](const SegmentRecord& record) { return record.cold; }, plan_.to_warm);
  }

  void plan_unwanted(Segments set) {
    if (is_dropped(set.front()) && std::ranges::all_of(set, is_due) &&
        !hides_kept_rows(set.front().record->id)) {
      add_set(set, [](const SegmentRecord&) { return true; }, plan_.to_retire);
      return;
    }
    const bool cooled = add_set(
        set, [](const SegmentRecord& record) { return record.file && !record.cold; },
        plan_.to_cool);
    for (const SegmentState& segment : set) note_readiness(*segment.record, cooled);
  }

  /// Retiring such a segment would bring back the rows that it replaced, so it stays, cold.
  bool hides_kept_rows(const SegmentId& id) {
    if (!kept_) kept_ = timeline_of(segments_, std::not_fn(is_dropped));
    return std::ranges::any_of(kept_->timeline.lookup(id.interval),
                               [&](const auto& span) { return span.version < id.version; });
  }

  /// Only due segments hide others: until then queries still read the old ones.
  void retire_overshadowed() {
    const PartialTimeline all = timeline_of(segments_, is_due);
    for (const std::uint32_t entry : all.timeline.overshadowed()) {
      if (plan_.to_retire.size() >= kChangesMax) return;
      plan_.to_retire.push_back(all.members[entry]->record->id);
    }
  }

  Segments segments_;
  const ClusterState& state_;
  std::optional<PartialTimeline> kept_;
  std::map<ChangeId, bool> ready_;
  VisibilityPlan plan_;
};

}  // namespace

VisibilityPlan plan_visibility(Segments segments, const ClusterState& state) {
  return VisibilityPlanner(segments, state).plan();
}

}  // namespace ogham
