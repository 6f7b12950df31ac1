#include "roles/broker/datasource_routes.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>

#include "base/number_text.h"
#include "base/time_text.h"

namespace ogham {
namespace {

namespace json = boost::json;

/// Clipped to `interval`. There are none in an unknown datasource.
std::vector<Slice> slices_in(const View& view, const std::string& datasource, Interval interval) {
  const auto table = view.tables.find(datasource);
  if (table == view.tables.end() || interval.empty()) return {};
  std::vector<Slice> slices = table->second->select(std::span(&interval, 1)).slices;
  for (Slice& slice : slices) slice.interval = slice.interval.intersect(interval);
  return slices;
}

std::vector<Slice> slices_asked_for(const View& view, const std::string& datasource,
                                    const HttpExchange& exchange) {
  const std::optional<std::string> interval = exchange.query_parameter("interval");
  return slices_in(view, datasource, interval ? parse_interval(*interval) : kEternity);
}

json::object columns_of(std::span<const Slice> slices) {
  std::set<std::string_view> dimensions;
  std::set<std::string_view> metrics;
  for (const Slice& slice : slices) {
    for (const Field& field : dimensions_of(*slice.segment)) dimensions.insert(field.name);
    for (const Field& field : metrics_of(*slice.segment)) metrics.insert(field.name);
  }
  return {{"dimensions", json::value_from(dimensions)}, {"metrics", json::value_from(metrics)}};
}

/// Neighbouring intervals with the same columns are joined.
json::object columns_by_interval(std::span<const Slice> slices) {
  const auto same_interval = [](const Slice& a, const Slice& b) {
    return a.interval == b.interval;
  };
  std::vector<std::pair<Interval, json::object>> runs;
  for (const auto chunk : slices | std::views::chunk_by(same_interval)) {
    const Interval interval = chunk.front().interval;
    json::object columns = columns_of(chunk);
    if (!runs.empty() && runs.back().first.end == interval.start && runs.back().second == columns) {
      runs.back().first.end = interval.end;
    } else {
      runs.emplace_back(interval, std::move(columns));
    }
  }
  json::object result;
  for (auto& [interval, columns] : runs) result[format_interval(interval)] = std::move(columns);
  return result;
}

json::array nodes_of(const SegmentRecord& segment, const ClusterFacts& facts,
                     std::size_t count_max) {
  json::array nodes;
  for (const std::string& address :
       facts.locations.live_servers_of(segment) | std::views::take(count_max)) {
    nodes.push_back(json::object{{"name", address},
                                 {"host", address},
                                 {"hostAndTlsPort", nullptr},
                                 {"maxSize", 0},
                                 {"type", "indexer-executor"},
                                 {"tier", kDefaultTier},
                                 {"priority", 0}});
  }
  return nodes;
}

json::array locations_of(const SegmentRecord& segment, const ClusterFacts& facts,
                         std::size_t count_max) {
  std::vector<const HistoricalNotice*> servers;
  for (const std::string& address : facts.locations.servers_of(segment.id)) {
    const auto found = facts.historicals->find(address);
    if (found != facts.historicals->end()) servers.push_back(&found->second.notice);
  }
  if (servers.empty()) return nodes_of(segment, facts, count_max);
  std::ranges::stable_sort(servers, std::greater(), &HistoricalNotice::priority);
  json::array locations;
  for (const HistoricalNotice* server : servers | std::views::take(count_max)) {
    locations.push_back(json::object{{"name", server->address},
                                     {"host", server->address},
                                     {"hostAndTlsPort", nullptr},
                                     {"maxSize", server->capacity_bytes},
                                     {"type", "historical"},
                                     {"tier", server->tier},
                                     {"priority", server->priority}});
  }
  return locations;
}

json::array candidates(const ClusterFacts& facts, const std::string& datasource,
                       const HttpExchange& exchange) {
  const std::string intervals = exchange.query_parameter("intervals").value_or("");
  const std::optional<std::int64_t> count =
      parse_long(exchange.query_parameter("numCandidates").value_or("-1"));
  if (intervals.empty() || !count) {
    fail(ErrorKind::kInvalidInput,
         "Give intervals, such as 2024-01-01/2024-02-01, and a whole number if any numCandidates.");
  }
  const std::size_t count_max = *count < 0 ? facts.historicals->size() : *count;
  json::array result;
  for (const auto text : intervals | std::views::split(',')) {
    for (const auto& [segment, interval] :
         slices_in(*facts.view, datasource, parse_interval(std::string_view(text)))) {
      result.push_back(json::object{{"interval", format_interval(interval)},
                                    {"version", format_iso_time(segment->id.version)},
                                    {"partitionNumber", segment->id.partition},
                                    {"size", segment->size_bytes()},
                                    {"locations", locations_of(*segment, facts, count_max)}});
    }
  }
  return result;
}

}  // namespace

void add_datasource_routes(Broker& broker, Routes& routes) {
  const auto add = [&](const std::string& path, const auto& answer) {
    routes.add("GET", "/druid/v2/datasources" + path,
               [&broker, answer](HttpExchange& exchange, const std::string& name) {
                 const json::value body =
                     answer(broker.facts(broker.view(), *exchange.caller()), name, exchange);
                 exchange.reply(200, kJsonMedia, json::serialize(body));
               });
  };
  add("", [](const ClusterFacts& facts, const std::string& /*name*/, HttpExchange& /*exchange*/) {
    return json::value_from(facts.view->table_names(facts.caller));
  });
  add("/*", [](const ClusterFacts& facts, const std::string& name, HttpExchange& exchange) {
    const std::vector<Slice> slices = slices_asked_for(*facts.view, name, exchange);
    return exchange.query_parameter("full") ? columns_by_interval(slices) : columns_of(slices);
  });
  for (const std::string kind : {"dimensions", "metrics"}) {
    add("/*/" + kind,
        [kind](const ClusterFacts& facts, const std::string& name, HttpExchange& exchange) {
          return columns_of(slices_asked_for(*facts.view, name, exchange)).at(kind);
        });
  }
  add("/*/candidates", &candidates);
}

}  // namespace ogham
