#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <boost/json/value_from.hpp>

#include "base/time_text.h"
#include "net/auth/caller.h"
#include "roles/coordinator/views.h"

// Routes under /metadata show the used segments, and those under /datasources the served ones.

namespace ogham {
namespace {

namespace json = boost::json;

using Segments = std::vector<SegmentState>;

bool shows_unserved(const ViewRequest& request) {
  return request.exchange.path()[3] == "metadata";
}

Segments segments_of(const std::string& datasource, const ViewRequest& request) {
  Segments segments = survey(request.cluster, datasource).segments;
  if (!shows_unserved(request)) {
    std::erase_if(segments,
                  [&](const auto& one) { return !is_served(one, request.cluster.state); });
  }
  return segments;
}

Segments named_segments(const ViewRequest& request) {
  Segments segments = segments_of(request.id, request);
  if (segments.empty()) fail(ErrorKind::kNotFound, "There is no datasource {}.", request.id);
  return segments;
}

void refuse_unused(const ViewRequest& request) {
  for (const std::string_view parameter : {"includeUnused", "includeDisabled"}) {
    if (request.exchange.query_parameter(parameter).value_or("false") == "false") continue;
    fail(ErrorKind::kUnsupported, "Ogham does not support the parameter {}.", parameter);
  }
}

std::vector<const HistoricalNotice*> holders_of(const SegmentState& segment,
                                                const ClusterState& state) {
  std::vector<const HistoricalNotice*> holders;
  for (const Copy& copy : segment.copies) {
    if (is_served(copy, state)) holders.push_back(&state.servers()[copy.server].notice);
  }
  return holders;
}

json::object placed_json(const SegmentState& segment, const ClusterState& state) {
  json::array servers;
  for (const HistoricalNotice* holder : holders_of(segment, state)) {
    servers.emplace_back(holder->address);
  }
  return {{"metadata", segment_json(*segment.record)}, {"servers", std::move(servers)}};
}

json::array list_json(std::span<const SegmentState> segments, bool full) {
  json::array list;
  for (const SegmentState& segment : segments) {
    if (full) {
      list.push_back(segment_json(*segment.record));
    } else {
      list.emplace_back(segment.record->id.to_string());
    }
  }
  return list;
}

struct Totals {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t replicated_bytes = 0;

  void add(const SegmentRecord& segment, std::size_t copies = 1) {
    ++count;
    bytes += segment.size_bytes();
    replicated_bytes += segment.size_bytes() * copies;
  }
};

json::object properties_json(const Segments& segments, const ClusterState& state) {
  Totals all;
  std::map<std::string, Totals> by_tier;
  Millis end = kEternity.start;
  for (const SegmentState& segment : segments) {
    const std::vector<const HistoricalNotice*> holders = holders_of(segment, state);
    std::map<std::string, std::size_t> copies;
    for (const HistoricalNotice* holder : holders) ++copies[holder->tier];
    for (const auto& [tier, count] : copies) by_tier[tier].add(*segment.record, count);
    all.add(*segment.record, holders.size());
    end = std::max(end, segment.record->id.interval.end);
  }
  json::object tiers;
  for (const auto& [tier, totals] : by_tier) {
    tiers[tier] = {{"size", totals.bytes},
                   {"replicatedSize", totals.replicated_bytes},
                   {"segmentCount", totals.count}};
  }
  return {{"tiers", std::move(tiers)},
          {"segments",
           {{"count", all.count},
            {"size", all.bytes},
            {"replicatedSize", all.replicated_bytes},
            {"minTime", format_iso_time(segments.front().record->id.interval.start)},
            {"maxTime", format_iso_time(end)}}}};
}

json::object full_json(const Segments& segments) {
  return {{"name", segments.front().record->id.datasource},
          {"properties", json::object()},
          {"segments", list_json(segments, true)}};
}

json::value all_datasources(const ViewRequest& request) {
  refuse_unused(request);
  json::array list;
  for (const std::string& name : request.cluster.used | std::views::keys) {
    if (!request.exchange.caller()->may_read(name)) continue;
    const Segments segments = segments_of(name, request);
    if (segments.empty()) continue;
    if (request.asks_for("full")) {
      list.push_back(full_json(segments));
    } else if (request.asks_for("simple") && !shows_unserved(request)) {
      list.push_back(
          {{"name", name}, {"properties", properties_json(segments, request.cluster.state)}});
    } else {
      list.emplace_back(name);
    }
  }
  return list;
}

json::value one_datasource(const ViewRequest& request) {
  const Segments segments = named_segments(request);
  if (shows_unserved(request) || request.asks_for("full")) return full_json(segments);
  return properties_json(segments, request.cluster.state);
}

json::value segments_of_datasource(const ViewRequest& request) {
  return list_json(named_segments(request), request.asks_for("full"));
}

json::value one_segment(const ViewRequest& request) {
  refuse_unused(request);
  const std::string& id = request.exchange.path().back();
  for (const SegmentState& segment : named_segments(request)) {
    if (segment.record->id.to_string() != id) continue;
    if (shows_unserved(request)) return segment_json(*segment.record);
    return placed_json(segment, request.cluster.state);
  }
  fail(ErrorKind::kNotFound, "There is no segment {}.", id);
}

json::value all_segments(const ViewRequest& request) {
  const std::vector<std::string> wanted = query_values(request.exchange, "datasources");
  json::array list;
  for (const auto& [name, segments] : request.cluster.used) {
    if (!wanted.empty() && !std::ranges::contains(wanted, name)) continue;
    std::vector<TimelineEntry> entries;
    const std::size_t first = list.size();
    for (const SegmentRecord& segment : segments | std::views::values) {
      entries.push_back(segment.timeline_entry());
      list.push_back(segment_json(segment));
    }
    if (!request.asks_for("includeOvershadowedStatus")) continue;
    for (json::value& one : list | std::views::drop(first)) one.as_object()["overshadowed"] = false;
    for (const std::uint32_t hidden : Timeline(entries).overshadowed()) {
      list[first + hidden].as_object()["overshadowed"] = true;
    }
  }
  return list;
}

/// The latest chunk first.
json::object chunks_json(const Segments& segments, const ViewRequest& request) {
  const auto same_chunk = [](const SegmentState& a, const SegmentState& b) {
    return a.record->id.interval == b.record->id.interval;
  };
  json::object chunks;
  for (const auto chunk : segments | std::views::chunk_by(same_chunk) | std::views::reverse) {
    json::value& entry = chunks[format_interval(chunk.front().record->id.interval)];
    if (request.asks_for("full")) {
      json::object& placed = entry.emplace_object();
      for (const SegmentState& segment : chunk) {
        placed[segment.record->id.to_string()] = placed_json(segment, request.cluster.state);
      }
    } else {
      Totals totals;
      for (const SegmentState& segment : chunk) totals.add(*segment.record);
      entry = {{"size", totals.bytes}, {"count", totals.count}};
    }
  }
  return chunks;
}

json::value intervals_of_datasource(const ViewRequest& request) {
  json::object chunks = chunks_json(named_segments(request), request);
  if (request.asks_for("full") || request.asks_for("simple")) return chunks;
  json::array intervals;
  for (const json::key_value_pair& chunk : chunks) intervals.emplace_back(chunk.key());
  return intervals;
}

json::value one_interval(const ViewRequest& request) {
  const Interval interval = parse_url_interval(request.exchange.path().back());
  Segments segments = named_segments(request);
  std::erase_if(segments,
                [&](const auto& one) { return !interval.covers(one.record->id.interval); });
  if (request.asks_for("full") || request.asks_for("simple")) return chunks_json(segments, request);
  return list_json(segments, false);
}

json::value tiers_of_datasource(const ViewRequest& request) {
  std::set<std::string> tiers;
  for (const SegmentState& segment : named_segments(request)) {
    for (const auto* holder : holders_of(segment, request.cluster.state))
      tiers.insert(holder->tier);
  }
  return json::value_from(tiers);
}

}  // namespace

void add_datasource_views(const Views& views) {
  for (const std::string prefix : {"/datasources", "/metadata/datasources"}) {
    views.add(prefix, all_datasources);
    views.add(prefix + "/*", one_datasource);
    views.add(prefix + "/*/segments", segments_of_datasource);
    views.add(prefix + "/*/segments/*", one_segment);
  }
  views.add("/metadata/segments", all_segments);
  views.add("/datasources/*/intervals", intervals_of_datasource);
  views.add("/datasources/*/intervals/*", one_interval);
  views.add("/datasources/*/tiers", tiers_of_datasource);
}

}  // namespace ogham
