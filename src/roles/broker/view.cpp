#include "roles/broker/view.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "net/auth/caller.h"

namespace ogham {
namespace {

using Blocks = TableView::Blocks;

/// The used ones of `segments` and `changes`, of which the latter win. All ascend by id.
std::vector<SegmentRecord> overlay(std::vector<SegmentRecord> segments,
                                   std::vector<SegmentRecord> changes) {
  std::vector<SegmentRecord> merged;
  merged.reserve(segments.size() + changes.size());
  std::set_union(std::move_iterator(changes.begin()), std::move_iterator(changes.end()),
                 std::move_iterator(segments.begin()), std::move_iterator(segments.end()),
                 std::back_inserter(merged),
                 [](const SegmentRecord& a, const SegmentRecord& b) { return a.id < b.id; });
  std::erase_if(merged, [](const SegmentRecord& segment) { return !segment.used; });
  return merged;
}

/// Cuts segments into blocks that go between those `kept`, and returns them all in order.
Blocks cut_into_blocks(std::vector<SegmentRecord> segments, const Blocks& kept,
                       std::size_t block_segments) {
  Blocks blocks;
  auto next_kept = kept.begin();
  const auto kept_comes_before = [&](Millis time) {
    return next_kept != kept.end() && (*next_kept)->interval().start < time;
  };
  for (auto next = segments.begin(); next != segments.end();) {
    while (kept_comes_before(next->id.interval.start)) blocks.push_back(*next_kept++);
    std::vector<SegmentRecord> block;
    for (Millis end = next->id.interval.end; next != segments.end(); ++next) {
      const Interval chunk = next->id.interval;
      const bool may_cut = chunk.start >= end;
      if (may_cut && (block.size() >= block_segments || kept_comes_before(chunk.start))) break;
      end = std::max(end, chunk.end);
      block.push_back(std::move(*next));
    }
    blocks.push_back(std::make_shared<const SegmentBlock>(std::move(block)));
  }
  blocks.insert(blocks.end(), next_kept, kept.end());
  return blocks;
}

/// Gathers the slices of spans that come in order of time.
class Selector {
 public:
  explicit Selector(const std::function<bool(const SegmentRecord&)>& may_match)
      : may_match_(may_match) {}

  void add(const SegmentBlock& block, const Timeline::Span& span) {
    if (std::exchange(previous_, &span) == &span) return;
    const bool is_new = span.interval == span.chunk || cut_sets_.insert(span.entries.data()).second;
    for (const std::uint32_t entry : span.entries) {
      const SegmentRecord& segment = block.shown(entry);
      if (!is_readable(segment)) continue;
      const bool matches = !may_match_ || may_match_(segment);
      if (matches) selection_.slices.push_back({.segment = &segment, .interval = span.interval});
      if (is_new) ++(matches ? selected_ : selection_.pruned_by_partition);
    }
  }

  TableView::Selection finish(std::uint64_t visible_segments) {
    selection_.pruned_by_time = visible_segments - selected_ - selection_.pruned_by_partition;
    return std::move(selection_);
  }

 private:
  const std::function<bool(const SegmentRecord&)>& may_match_;
  TableView::Selection selection_;
  std::uint64_t selected_ = 0;
  const Timeline::Span* previous_ = nullptr;
  std::set<const std::uint32_t*> cut_sets_;  // Those that may have several spans.
};

}  // namespace

TableView TableView::with(std::vector<SegmentRecord> changes, std::size_t block_segments) const {
  std::ranges::sort(changes, {}, &SegmentRecord::id);
  std::vector<bool> touched(blocks_.size());
  for (const SegmentRecord& change : changes) {
    const auto met = overlapping(change.id.interval);
    const auto first = met.data() - blocks_.data();
    std::fill_n(touched.begin() + first, met.size(), true);
    // A new chunk joins a neighbour, or each day would make a block of its own.
    if (met.empty() && !blocks_.empty()) touched[std::max<std::ptrdiff_t>(first - 1, 0)] = true;
  }
  Blocks kept;
  std::vector<SegmentRecord> loose;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (touched[block]) {
      loose.append_range(blocks_[block]->segments());
    } else {
      kept.push_back(blocks_[block]);
    }
  }
  TableView next;
  next.blocks_ =
      cut_into_blocks(overlay(std::move(loose), std::move(changes)), kept, block_segments);
  next.summarise();
  return next;
}

void TableView::summarise() {
  TableSchema schema;
  std::vector<PublishedField> fields;
  for (const auto& block : blocks_) {
    used_segments_ += block->segments().size();
    visible_segments_ += block->visible_segments();
    schema.estimated_rows += block->visible_rows();
    fields.append_range(block->visible_fields());
  }
  if (visible_segments_ == 0) return;
  for (PublishedField& merged : merge_fields(std::move(fields))) {
    schema.fields.push_back(std::move(merged.field));
  }
  schema_ = std::make_shared<const TableSchema>(std::move(schema));
}

std::span<const std::shared_ptr<const SegmentBlock>> TableView::overlapping(
    Interval interval) const {
  const auto first = std::ranges::partition_point(
      blocks_, [&](const auto& block) { return block->interval().end <= interval.start; });
  const auto last = std::ranges::partition_point(first, blocks_.end(), [&](const auto& block) {
    return block->interval().start < interval.end;
  });
  return {first, last};
}

const SegmentRecord* TableView::find(const SegmentId& id) const {
  const auto blocks = overlapping(id.interval);
  if (blocks.empty()) return nullptr;
  const std::span<const SegmentRecord> segments = blocks[0]->segments();
  const auto found = std::ranges::lower_bound(segments, id, {}, &SegmentRecord::id);
  return found != segments.end() && found->id == id ? &*found : nullptr;
}

TableView::Selection TableView::select(
    std::span<const Interval> intervals,
    const std::function<bool(const SegmentRecord&)>& may_match) const {
  Selector selector(may_match);
  for (const Interval interval : intervals) {
    for (const auto& block : overlapping(interval)) {
      for (const Timeline::Span& span : block->timeline().lookup(interval)) {
        selector.add(*block, span);
      }
    }
  }
  return selector.finish(visible_segments_);
}

View View::with(SegmentChanges changes) const {
  std::map<std::string, std::vector<SegmentRecord>> by_datasource;
  for (SegmentRecord& segment : changes.segments) {
    by_datasource[segment.id.datasource].push_back(std::move(segment));
  }
  View next = {.change = changes.latest, .tables = tables};
  for (auto& [datasource, segments] : by_datasource) {
    std::shared_ptr<const TableView>& table = next.tables[datasource];
    if (!table) table = std::make_shared<const TableView>();
    table = std::make_shared<const TableView>(table->with(std::move(segments)));
    if (table->blocks().empty()) next.tables.erase(datasource);
  }
  return next;
}

const SegmentRecord* View::find(const SegmentId& id) const {
  const auto table = tables.find(id.datasource);
  return table == tables.end() ? nullptr : table->second->find(id);
}

std::shared_ptr<const TableSchema> View::find_table(std::string_view name) const {
  const auto found = tables.find(name);
  return found == tables.end() ? nullptr : found->second->schema();
}

std::vector<std::string> View::table_names(const Caller& reader) const {
  std::vector<std::string> names;
  for (const auto& [name, table] : tables) {
    if (table->schema() && reader.may_read(name)) names.push_back(name);
  }
  return names;
}

}  // namespace ogham
