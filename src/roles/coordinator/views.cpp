#include "roles/coordinator/views.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/ranges.h>

#include "backends/metadata/partitioning_json.h"
#include "base/time_text.h"

namespace ogham {
namespace {

namespace json = boost::json;

const SegmentRecord* find_used(const SegmentId& id, const ClusterSnapshot& cluster) {
  const auto datasource = cluster.used.find(id.datasource);
  if (datasource == cluster.used.end()) return nullptr;
  const auto found = datasource->second.find(id);
  return found == datasource->second.end() ? nullptr : &found->second;
}

std::string names_of(std::span<const Field> fields) {
  return fmt::format("{}", fmt::join(fields | std::views::transform(&Field::name), ","));
}

}  // namespace

void Views::add(std::string_view pattern, View view) const {
  const auto answer = [&coordinator = coordinator_, view = std::move(view)](HttpExchange& exchange,
                                                                            const std::string& id) {
    if (exchange.query_parameter("forceMetadataRefresh") == "true") coordinator.catch_up();
    json::value reply;
    coordinator.inspect([&](const ClusterSnapshot& cluster) {
      reply = view({.exchange = exchange, .id = id, .cluster = cluster});
    });
    if (reply.is_null()) {
      exchange.reply(204, kJsonMedia, "");
    } else {
      exchange.reply(200, kJsonMedia, json::serialize(reply));
    }
  };
  routes_.add("GET", fmt::format("/druid/coordinator/v1{}", pattern), answer);
}

json::object segment_json(const SegmentRecord& segment) {
  json::object load_spec = {{"type", segment.file ? "ogham" : "tombstone"}};
  std::span<const Field> columns;
  if (segment.file) {
    load_spec["key"] = segment.file->key;
    columns = std::span(*segment.fields).subspan(1);  // Without the time.
  }
  return {{"dataSource", segment.id.datasource},
          {"interval", format_interval(segment.id.interval)},
          {"version", format_iso_time(segment.id.version)},
          {"loadSpec", std::move(load_spec)},
          {"dimensions", names_of(columns.first(columns.size() - segment.metrics))},
          {"metrics", names_of(columns.last(segment.metrics))},
          {"shardSpec", json::parse(shard_spec_json(segment))},
          {"size", segment.size_bytes()},
          {"totalRows", segment.rows},
          {"identifier", segment.id.to_string()}};
}

json::object segment_json(const SegmentId& id, const ClusterSnapshot& cluster) {
  if (const SegmentRecord* segment = find_used(id, cluster)) return segment_json(*segment);
  return {{"dataSource", id.datasource}, {"identifier", id.to_string()}};
}

std::uint64_t size_of(const SegmentId& id, const ClusterSnapshot& cluster) {
  const SegmentRecord* segment = find_used(id, cluster);
  return segment == nullptr ? 0 : segment->size_bytes();
}

}  // namespace ogham
