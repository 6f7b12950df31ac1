#include "roles/overlord/compaction_policy.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/hash.h"
#include "base/time_text.h"
#include "formats/json_field.h"
#include "ingest/query/compaction.h"
#include "ingest/query/query_task.h"
#include "ingest/task_spec.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::string_view kIdPrefix = "coordinator-issued_compact_";  // As in Druid.
constexpr std::int64_t kPriority = 20;  // Below that of a compaction which a user submits.

constexpr std::uint64_t kSmallRows = 500'000;
constexpr std::uint64_t kSmallBytes = std::uint64_t{64} << 20;
constexpr std::ptrdiff_t kManySegments = 8;

bool is_small_by_chance(const SegmentRecord* segment) {
  return !segment->partitioning && segment->rows < kSmallRows &&
         segment->file->size_bytes < kSmallBytes;
}

bool is_hashed(const SegmentRecord* segment) {
  return segment->partitioning && std::holds_alternative<HashBucket>(segment->partitioning->share);
}

}  // namespace

bool is_automatic_compaction(std::string_view task_id) {
  return task_id.starts_with(kIdPrefix);
}

CompactionPolicy::CompactionPolicy(std::string datasource, std::string_view config_json)
    : task_{{"type", kCompactionType}, {"dataSource", std::move(datasource)}},
      is_default_(config_json.empty()) {
  const json::value config = parse_json(is_default_ ? "{}" : config_json, "The compaction config");
  const JsonField given(&config, "");
  if (!given.is_object()) fail(ErrorKind::kInvalidInput, "A compaction config must be an object.");
  given.refuse({"maxRowsPerSegment"});
  for (const std::string_view key : {"granularitySpec", "dimensionsSpec", "metricsSpec",
                                     "transformSpec", "tuningConfig", "projections"}) {
    if (!given[key].is_null()) task_[key] = config.at(key);
  }
  id_prefix_ = fmt::format("{}{:016x}_", kIdPrefix, hash_bytes(json::serialize(task_)));
  task_["context"] = {{"priority", given["taskPriority"].integer_or(kPriority, 0)}};
  is_suspended_ = given["suspended"].flag_or(false);
  if (is_default_) return;

  const JsonField offset = given["skipOffsetFromLatest"];
  skipped_latest_ = offset.is_null() ? Period{.days = 1} : offset.parsed(Period::parse);
  if (const JsonField size = given["inputSegmentSizeBytes"]; !size.is_null()) {
    bytes_max_ = size.integer(0);
  }
  if (const JsonField chunks = given["granularitySpec"]["segmentGranularity"]; !chunks.is_null()) {
    new_chunks_ = parse_granularity(chunks, Granularity::named("all"));
  }
  const std::string example = task_json({.start = 0, .end = kMillisPerDay}, "check");
  summarise_task(example);
  check_repeatable_compaction(parse_json(example, "The compaction config"));
}

CompactionPolicy::Survey CompactionPolicy::survey(
    const UsedSegments::Segments& used, const std::map<ChangeId, Publication>& publications,
    Millis now, Millis delay) const {
  Segments all;
  std::vector<TimelineEntry> entries;
  for (const SegmentRecord& segment : used | std::views::values) {
    all.push_back(&segment);
    entries.push_back(segment.timeline_entry());
  }
  const Timeline timeline(entries);
  const auto has_rows = [&](std::uint32_t entry) { return all[entry]->fields != nullptr; };
  std::vector<Interval> intervals;
  for (const Timeline::Span& span : timeline.lookup(kEternity)) {
    if (std::ranges::none_of(span.entries, has_rows)) continue;
    Interval next = span.interval;
    if (new_chunks_ && next.start > kEternity.start && next.end < kEternity.end) {
      next = {.start = new_chunks_->bucket(next.start).start,
              .end = new_chunks_->bucket(next.end - 1).end};
    }
    if (intervals.empty() || !intervals.back().overlaps(next)) intervals.push_back(next);
    intervals.back().end = std::max(intervals.back().end, next.end);
  }

  Survey survey;
  if (intervals.empty()) return survey;
  const Millis end = intervals.back().end;
  const Millis too_recent =
      is_default_ || end == kEternity.end ? end : skipped_latest_.shift(end, -1);
  for (const Interval interval : intervals | std::views::reverse) {
    std::set<std::uint32_t> within;
    for (const Timeline::Span& span : timeline.lookup(interval)) within.insert_range(span.entries);
    Work work = {.interval = interval};
    Segments files;
    ChangeId latest = 0;
    bool must_wait = interval.end > too_recent;
    for (const std::uint32_t entry : within) {
      const SegmentRecord& segment = *all[entry];
      const auto published = publications.find(segment.publication);
      must_wait |= segment.awaits_loading() || segment.cold || published == publications.end() ||
                   published->second.made_at + delay > now;
      latest = std::max(latest, segment.publication);
      if (!segment.file) continue;
      files.push_back(&segment);
      work.bytes += segment.file->size_bytes;
    }
    work.segments = files.size();
    work.id_stem = fmt::format("{}{}_{}_{}", id_prefix_, interval.start, latest, work.segments);
    must_wait |= bytes_max_ && work.bytes > *bytes_max_;
    if (!needs_compaction(files, publications)) {
      survey.compacted.push_back(std::move(work));
    } else {
      (must_wait ? survey.skipped : survey.awaiting).push_back(std::move(work));
    }
  }
  return survey;
}

bool CompactionPolicy::needs_compaction(const Segments& segments,
                                        const std::map<ChangeId, Publication>& publications) const {
  const auto is_done = [&](const SegmentRecord* segment) {
    const auto published = publications.find(segment->publication);
    return segment->live.sequence == 0 && published != publications.end() &&
           published->second.task.starts_with(id_prefix_);
  };
  if (std::ranges::all_of(segments, is_done)) return false;
  if (!is_default_) return true;
  // It must at least halve the segments, or a large chunk would be rewritten for little. And it
  // would lose the buckets of a hash.
  const std::ptrdiff_t small = std::ranges::count_if(segments, is_small_by_chance);
  return small >= kManySegments && small * 2 > std::ssize(segments) &&
         std::ranges::none_of(segments, is_hashed);
}

std::string CompactionPolicy::task_json(Interval interval, std::string_view id) const {
  json::object task = task_;
  task["id"] = id;
  task["ioConfig"] = {
      {"type", kCompactionType},
      {"inputSpec", {{"type", "interval"}, {"interval", format_interval(interval)}}}};
  return json::serialize(task);
}

}  // namespace ogham
