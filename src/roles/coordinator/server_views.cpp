#include <algorithm>
#include <set>

#include <boost/json/value_from.hpp>

#include "roles/coordinator/views.h"

namespace ogham {
namespace {

namespace json = boost::json;

std::vector<ServerIndex> live_servers(const ClusterState& state) {
  std::vector<ServerIndex> live;
  for (ServerIndex index = 0; index < state.servers().size(); ++index) {
    if (state.servers()[index].is_live()) live.push_back(index);
  }
  return live;
}

ServerIndex named_server(const ViewRequest& request) {
  for (const ServerIndex index : live_servers(request.cluster.state)) {
    if (request.cluster.state.servers()[index].notice.address == request.id) return index;
  }
  fail(ErrorKind::kNotFound, "No Historical is live at {}.", request.id);
}

/// Those that it announces.
std::vector<const SegmentId*> segments_on(ServerIndex server, const ClusterState& state) {
  const auto is_there = [&](const Copy& copy) {
    return copy.server == server && copy.state != Copy::State::kLoading;
  };
  std::vector<const SegmentId*> segments;
  for (const auto& [id, copies] : state.copies()) {
    if (std::ranges::any_of(copies, is_there)) segments.push_back(&id);
  }
  return segments;
}

json::object server_json(ServerIndex index, const ClusterSnapshot& cluster, bool with_segments) {
  const HistoricalNotice& notice = cluster.state.servers()[index].notice;
  json::object server = {{"host", notice.address},        {"type", "historical"},
                         {"tier", notice.tier},           {"priority", notice.priority},
                         {"currSize", notice.used_bytes}, {"maxSize", notice.capacity_bytes}};
  if (with_segments) {
    json::object& segments = server["segments"].emplace_object();
    for (const SegmentId* id : segments_on(index, cluster.state)) {
      segments[id->to_string()] = segment_json(*id, cluster);
    }
  }
  return server;
}

json::value all_servers(const ViewRequest& request) {
  json::array servers;
  for (const ServerIndex index : live_servers(request.cluster.state)) {
    if (request.asks_for("full") || request.asks_for("simple")) {
      servers.push_back(server_json(index, request.cluster, request.asks_for("full")));
    } else {
      servers.emplace_back(request.cluster.state.servers()[index].notice.address);
    }
  }
  return servers;
}

json::value one_server(const ViewRequest& request) {
  return server_json(named_server(request), request.cluster, !request.asks_for("simple"));
}

json::value segments_of_server(const ViewRequest& request) {
  json::array segments;
  const bool full = request.asks_for("full");
  for (const SegmentId* id : segments_on(named_server(request), request.cluster.state)) {
    if (full) {
      segments.push_back(segment_json(*id, request.cluster));
    } else {
      segments.emplace_back(id->to_string());
    }
  }
  return segments;
}

json::value tiers(const ViewRequest& request) {
  std::map<std::string, std::map<std::string, std::uint64_t>> sizes;
  std::set<std::string> names;
  for (const ServerIndex index : live_servers(request.cluster.state)) {
    const HistoricalNotice& notice = request.cluster.state.servers()[index].notice;
    names.insert(notice.tier);
    sizes[notice.tier]["currSize"] += notice.used_bytes;
    sizes[notice.tier]["maxSize"] += notice.capacity_bytes;
  }
  return request.asks_for("simple") ? json::value_from(sizes) : json::value_from(names);
}

}  // namespace

void add_server_views(const Views& views) {
  views.add("/servers", all_servers);
  views.add("/servers/*", one_server);
  views.add("/servers/*/segments", segments_of_server);
  views.add("/tiers", tiers);
}

}  // namespace ogham
