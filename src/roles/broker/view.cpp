#include "roles/broker/view.h"

#include <algorithm>
#include <ranges>

namespace ogham {
namespace {

std::vector<SegmentRecord> due_segments(const UsedSegments::Segments& used) {
  return {std::from_range, used | std::views::values | std::views::filter(&SegmentRecord::due)};
}

std::vector<TimelineEntry> entries_of(const std::vector<SegmentRecord>& segments) {
  return {std::from_range, segments | std::views::transform(&SegmentRecord::timeline_entry)};
}

bool is_read(const SegmentRecord& segment) {
  return segment.file && !segment.cold;
}

/// A segment that a newer version cuts in two has two slices.
std::size_t count_distinct(std::vector<std::uint32_t>& entries) {
  std::ranges::sort(entries);
  entries.erase(std::ranges::unique(entries).begin(), entries.end());
  return entries.size();
}

/// Columns are in the order in which they were first published, so new ones come last.
TableSchema merge_schemas(std::vector<const SegmentRecord*> segments) {
  std::ranges::stable_sort(segments, {}, &SegmentRecord::publication);
  TableSchema schema;
  std::map<std::string_view, std::size_t> positions;
  const std::vector<Field>* previous = nullptr;
  for (const SegmentRecord* segment : segments) {
    schema.estimated_rows += segment->rows;
    if (std::exchange(previous, segment->fields.get()) == segment->fields.get()) continue;
    for (const Field& field : *segment->fields) {
      const auto [position, added] = positions.try_emplace(field.name, schema.fields.size());
      if (added) schema.fields.push_back(field);
      Type& type = schema.fields[position->second].type;
      type = widen(type, field.type);
    }
  }
  return schema;
}

}  // namespace

TableView::TableView(const UsedSegments::Segments& used)
    : segments_(due_segments(used)), timeline_(entries_of(segments_)) {
  std::vector<std::uint32_t> entries;
  for (const Timeline::Span& span : timeline_.lookup(kEternity)) entries.append_range(span.entries);
  std::erase_if(entries, [this](std::uint32_t entry) { return !is_read(segments_[entry]); });
  visible_segments_ = count_distinct(entries);
  if (entries.empty()) return;

  const auto record = [this](std::uint32_t entry) { return &segments_[entry]; };
  schema_ = std::make_shared<const TableSchema>(
      merge_schemas({std::from_range, entries | std::views::transform(record)}));
}

TableView::Selection TableView::select(std::span<const Interval> intervals) const {
  Selection selection;
  std::vector<std::uint32_t> selected;
  const Timeline::Span* previous = nullptr;
  for (const Interval interval : intervals) {
    for (const Timeline::Span& span : timeline_.lookup(interval)) {
      if (std::exchange(previous, &span) == &span) continue;
      for (const std::uint32_t entry : span.entries) {
        if (!is_read(segments_[entry])) continue;
        selection.slices.push_back({.segment = segments_[entry].id, .interval = span.interval});
        selected.push_back(entry);
      }
    }
  }
  selection.segments_pruned = visible_segments_ - count_distinct(selected);
  return selection;
}

std::shared_ptr<const TableSchema> View::find_table(std::string_view name) const {
  const auto found = tables.find(name);
  return found == tables.end() ? nullptr : found->second->schema();
}

std::vector<std::string> View::table_names() const {
  return {std::from_range, tables | std::views::keys};
}

}  // namespace ogham
